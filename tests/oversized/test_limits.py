"""What is past a limit is refused before it is allocated."""

import pytest
from oversized.cases import CASES, run_capped


@pytest.mark.parametrize("case", CASES, ids=str)
def test_refusal_names_the_file_the_limit_and_the_way_out(strop, tmp_path, case):
    path, arguments = case.prepare(tmp_path)
    result = run_capped(strop.program, arguments)
    assert result.returncode == 2
    assert result.stderr.startswith(f"strop: {path}")
    assert case.message in result.stderr
    assert len(result.stderr) < 1000 + len(str(path))
