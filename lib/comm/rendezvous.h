#pragma once

#include <memory>
#include <string>

#include "comm/address.h"
#include "comm/group.h"

namespace c10d {
class Store;
}

namespace disttrain {

// With shared memory, Gloo still joins the hosts.
enum class Wire { gloo, shared_memory };

// Where the ranks of a job find each other: c10d's key-value store.
class Rendezvous {
 public:
  // Serves a store on this address alone, and a port that the OS picks.
  static Rendezvous serve(const std::string& address = loopback);
  // This rank's own connections will listen on `own_address`.
  static Rendezvous connect(const Endpoint& store, const std::string& own_address = loopback);

  const Endpoint& endpoint() const { return endpoint_; }
  const std::string& own_address() const { return own_address_; }

  void set(const std::string& key, const std::string& value) const;
  std::string get(const std::string& key) const;  // waits for the key
  // Returns once `count` ranks have called it with this name.
  void barrier(const std::string& name, int count) const;

  Group join(const std::string& name, int rank, int size, Wire wire) const;
  // Likewise for ranks on several hosts, given as each one's number.
  Group join(const std::string& name, int rank, std::span<const int> hosts, Wire wire) const;

  c10d::Store& store() const { return *store_; }

 private:
  Rendezvous(Endpoint endpoint, std::string own_address, int listening_socket);

  Endpoint endpoint_;
  std::string own_address_;
  std::shared_ptr<c10d::Store> store_;
};

// Sets a key in a store that another program serves, unless `value` is empty. Returns the key's
// value, which is empty if it has none yet.
std::string consult_store(const Endpoint& store, const std::string& key,
                          const std::string& value = "");

}  // namespace disttrain
