#pragma once

#include "comm/channel.h"
#include "launch/node.h"
#include "launch/remote_shell.h"
#include "plan/machine.h"
#include "train/settings.h"

namespace disttrain {

// The chief's hold on the nodes of a job, itself first. A job on one machine is a crew of one.
class Crew {
 public:
  struct Member {
    NodeInfo info{};
    std::optional<int64_t> workers{};  // if the launcher or the host list says
    std::unique_ptr<RemoteShell> shell{};
    std::unique_ptr<Channel> channel{};  // none for the chief
    std::string refusal{};               // of the last process that came for this place
  };

  // Starts the config's hosts if there is no launcher, and returns when all nodes have joined.
  Crew(Seat seat, Settings settings);

  std::vector<Member>& members() { return members_; }
  std::vector<NodeInfo> nodes() const;
  std::span<Member> others() { return std::span(members_).subspan(1); }
  bool is_alone() const { return members_.size() == 1; }
  const std::string& launcher() const { return seat_.launcher; }

  // The link to another host. A measurement is kept and used again, unless `afresh`.
  Link network(bool afresh = false);

  // False if a node is lost that is a launcher's to start.
  bool can_mend();
  // Starts lost hosts again, and drops those that stay away. Throws if too few remain. Returns
  // whether any was dropped.
  bool mend();

  // Tells the others to exit with this status, and waits a moment for them.
  void dismiss(int status, const std::string& message = "");
  void dismiss(const std::exception& cause);

 private:
  void start_over_ssh();
  void listen();
  void start_shell(Member& member);
  void wait_for_members(double seconds);
  void admit(std::unique_ptr<Channel> channel, const Json& hello);
  std::string objection(const Json& hello) const;
  std::string describe_absence(const Member& member) const;

  Seat seat_;
  Settings settings_;
  std::vector<HostSettings> hosts_;
  Descriptor listener_;
  std::vector<Member> members_;
};

// Nodes must all have the same.
inline constexpr const char* protocol_version = DISTTRAIN_VERSION;

}  // namespace disttrain
