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

TEST(Secrets, AreMaskedInHeadersInJsonAndInNestedQuotes) {
  EXPECT_EQ(masked_command("get -H 'X-Api-Key: abc' -H 'Authorization: token abc' x"),
            "get -H 'X-Api-Key: ***' -H 'Authorization: token ***' x");
  EXPECT_EQ(masked_value("CONFIG", R"({"password":"a b","user": "me"})"),
            R"({"password":***,"user": "me"})");
  EXPECT_EQ(masked_command(R"(sh -c 'TOKEN='\''abc'\'' run')"), "sh -c 'TOKEN=*** run'");
}

TEST(Secrets, AreMaskedWhereAShellCopiedThem) {
  const Variables variables = {
      {"SSHPASS", "hunter2"}, {"FLAGS", "-phunter2 -v"}, {"KEY_DIR", "/home/me"}};
  EXPECT_EQ(masked_variables(variables).at("FLAGS"), "-p*** -v");
  EXPECT_EQ(masked_command("/home/me/run me:hunter2", variables), "/home/me/run me:***");
}

TEST(Secrets, OrdinaryValuesStay) {
  for (const char* name : {"PATH", "PWD", "GIT_AUTHOR_NAME", "MONKEY", "NVFUSER_DUMP"}) {
    EXPECT_EQ(masked_value(name, "/usr/bin:/bin"), "/usr/bin:/bin") << name;
  }
  const std::string commit = "81c4b22fd81c4b22fd81c4b22fd81c4b22fd81c4";
  EXPECT_EQ(masked_value("SHA", commit), commit);
}

TEST(Secrets, AValueOfSeveralLinesIsMaskedWhole) {
  const Variables variables = parse_variables(
      "DEPLOY=-----BEGIN X-----\nabc=def\n-----END "
      "X-----\nA=1\nTOKEN=first\nsecond\nbGFzdA==\nB=\n");
  EXPECT_EQ(to_text(masked_variables(variables)), "A=1\nB=\nDEPLOY=***\nTOKEN=***\n");
}

}  // namespace
}  // namespace strop::runs
