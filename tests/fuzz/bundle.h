#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fuzz/chance.h"

/// Several files as one input, in which "\n@@ NAME\n" starts each.
namespace strop::fuzz {

struct Member {
  std::string name;
  std::string contents;
};

std::vector<Member> members_of(std::string_view bundle);

/// Changes one member, most likely a long one, with `mutate_contents`; or drops or renames one.
void mutate_bundle(std::string& bundle, void (*mutate_contents)(std::string&, Chance&),
                   Chance& chance);

}  // namespace strop::fuzz
