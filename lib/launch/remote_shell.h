#pragma once

#include <sys/types.h>

#include <thread>

#include "launch/seat.h"
#include "train/sections.h"

namespace disttrain {

// `disttrain join` on another host, through the system's ssh. What it prints comes back tagged.
class RemoteShell {
 public:
  RemoteShell(const HostSettings& host, const ClusterSettings& cluster, const Seat& seat);
  RemoteShell(const RemoteShell&) = delete;
  RemoteShell& operator=(const RemoteShell&) = delete;
  ~RemoteShell();

  bool has_ended() const;

 private:
  pid_t pid_;
  std::jthread relay_;
};

// On the other host: the seat, which comes on standard input so that no command line shows it.
Seat read_remote_seat();

}  // namespace disttrain
