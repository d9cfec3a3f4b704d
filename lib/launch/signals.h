#pragma once

#include <csignal>
#include <initializer_list>

namespace disttrain {

// The signals that mean "save and stop". They are blocked in every thread and taken with sigwait,
// so that no library call is ever interrupted.
inline sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, signal);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // not under nohup
  return signals;
}

inline bool is_stop_pending() {
  sigset_t pending;
  sigpending(&pending);
  const sigset_t stops = stop_signals();
  sigandset(&pending, &pending, &stops);
  return sigisemptyset(&pending) == 0;
}

inline void block_signals(const sigset_t& signals) {
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace disttrain
