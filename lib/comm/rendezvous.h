#pragma once

#include <memory>
#include <string>

#include "comm/group.h"

namespace c10d {
class Store;
}

namespace disttrain {

enum class Wire { gloo, shared_memory };

// Where the ranks of a job find each other: c10d's key-value store, on loopback.
class Rendezvous {
 public:
  // Serves a store on a port that the OS picks.
  static Rendezvous serve();
  static Rendezvous connect(int port);

  int port() const { return port_; }
  static std::string host() { return "127.0.0.1"; }

  void set(const std::string& key, const std::string& value) const;
  std::string get(const std::string& key) const;  // waits for the key

  // Returns once `count` ranks have called it with this name.
  void barrier(const std::string& name, int count) const;

  Group join(const std::string& name, int rank, int size, Wire wire) const;

  c10d::Store& store() const { return *store_; }

 private:
  Rendezvous(int port, int listening_socket);

  int port_;
  std::shared_ptr<c10d::Store> store_;
};

}  // namespace disttrain
