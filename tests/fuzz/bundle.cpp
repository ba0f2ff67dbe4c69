#include "fuzz/bundle.h"

#include <algorithm>

#include "fuzz/fuzzer.h"

namespace strop::fuzz {
namespace {

constexpr std::string_view kMemberStart = "\n@@ ";

Member& member_at(std::vector<Member>& members, size_t position) {
  for (Member& member : members) {
    const size_t size = kMemberStart.size() + member.name.size() + 1 + member.contents.size();
    if (position < size) return member;
    position -= size;
  }
  return members.back();
}

}  // namespace

std::vector<Member> members_of(std::string_view bundle) {
  std::vector<Member> members;
  while (bundle.starts_with(kMemberStart)) {
    bundle.remove_prefix(kMemberStart.size());
    const std::string_view member = bundle.substr(0, bundle.find(kMemberStart));
    const std::string_view name = member.substr(0, member.find('\n'));
    members.push_back(
        {std::string(name), std::string(member.substr(std::min(name.size() + 1, member.size())))});
    bundle.remove_prefix(member.size());
  }
  return members;
}

void mutate_bundle(std::string& bundle, void (*mutate_contents)(std::string&, Chance&),
                   Chance& chance) {
  std::vector<Member> members = members_of(bundle);
  if (members.empty()) return mutate_bytes(bundle);
  switch (chance.below(40)) {
    case 0: members.erase(members.begin() + chance.below(members.size())); break;
    case 1: mutate_bytes(chance.among(members).name); break;
    case 2: chance.among(members).contents = std::string(chance.among(members).contents); break;
    default: mutate_contents(member_at(members, chance.below(bundle.size())).contents, chance);
  }
  bundle.clear();
  for (const auto& [name, contents] : members) {
    bundle.append(kMemberStart).append(name).append("\n").append(contents);
  }
}

}  // namespace strop::fuzz
