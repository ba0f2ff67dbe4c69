#pragma once

#include <span>
#include <vector>

#include "memory/planner.h"

namespace strop::memory {

/// Requests that share an offset. The first of a group is its leader.
struct Groups {
  explicit Groups(std::span<const Request> requests) : members_of(requests.size()) {
    for (int index = 0; index < std::ssize(requests); ++index) {
      const std::optional<int> earlier = requests[index].starts_with;
      leader_of.push_back(earlier ? leader_of[*earlier] : index);
      members_of[leader_of.back()].push_back(index);
    }
  }

  std::vector<int> leader_of;
  std::vector<std::vector<int>> members_of;  ///< By leader.
};

}  // namespace strop::memory
