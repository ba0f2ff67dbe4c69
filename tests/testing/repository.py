"""A small git repository to compare commits in."""

import subprocess


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.path, text=True)

    def commit(self, title, files):
        for name, content in files.items():
            (self.path / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        self.git("add", ".")
        self.git("commit", "--message", title)
        return self.git("rev-parse", "HEAD")[:8]

    def fork(self, before, after):
        """Commits `before` on main and `after` on a branch, and returns the short hashes."""
        base = self.commit("Start", before)
        self.git("switch", "--create", "change")
        return base, self.commit("Change", after)

    def state(self):
        queries = ["status --porcelain", "diff", "branch --all", "worktree list", "stash list"]
        return [self.git(*query.split()) for query in queries]
