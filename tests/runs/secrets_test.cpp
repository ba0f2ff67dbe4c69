#include "runs/secrets.h"

#include <gtest/gtest.h>

namespace strop::runs {
namespace {

TEST(Secrets, AreMaskedByNameOrByLook) {
  for (const char* name : {"GITHUB_TOKEN", "db_password", "AWS_SECRET_ACCESS_KEY", "MYSQL_PWD"}) {
    EXPECT_EQ(masked_value(name, "plain"), kMask) << name;
  }
  EXPECT_EQ(masked_value("X", "ghp_" + std::string(36, 'a')), kMask);
  EXPECT_EQ(masked_value("INDEX", "https://me:p@ss@host/a?token=abc&b=1"),
            "https://***@host/a?token=***&b=1");
  EXPECT_EQ(masked_command("KEY='a b' run --api-key abc --keep 1"),
            "KEY=*** run --api-key *** --keep 1");
}

TEST(Secrets, OrdinaryValuesStay) {
  for (const char* name : {"PATH", "PWD", "GIT_AUTHOR_NAME", "MONKEY", "NVFUSER_DUMP"}) {
    EXPECT_EQ(masked_value(name, "/usr/bin:/bin"), "/usr/bin:/bin") << name;
  }
  const std::string commit = "81c4b22fd81c4b22fd81c4b22fd81c4b22fd81c4";
  EXPECT_EQ(masked_value("SHA", commit), commit);
}

TEST(Secrets, AValueOfSeveralLinesIsMaskedWhole) {
  const Variables variables = parse_masked_variables(
      "DEPLOY=-----BEGIN X-----\nabc=def\n-----END "
      "X-----\nA=1\nTOKEN=first\nsecond\nbGFzdA==\nB=\n");
  EXPECT_EQ(to_text(variables), "A=1\nB=\nDEPLOY=***\nTOKEN=***\n");
}

}  // namespace
}  // namespace strop::runs
