"""The diff report in Chromium."""

import subprocess
import sys

import pytest
from selenium.webdriver.support.wait import WebDriverWait
from testing.runs import benchmark_run, gtest_run, kernel

PADDING = "".join(f"  step{n}();\n" for n in range(30))


@pytest.fixture
def show(strop, browser, tmp_path):
    def show_report(before, after, *flags, status=1, **view):
        page = tmp_path / "diff.html"
        strop("diff", before, after, "--html", page, *flags, status=status)
        browser.open(page, **view)
        WebDriverWait(browser.driver, 30, 0.02).until(lambda _: browser.find_all("h1"))
        return page

    yield show_report
    assert browser.console_errors() == []
    assert browser.requests() == []


@pytest.fixture
def two_causes(tmp_path):
    names = [f"Suite.Case{n}" for n in range(6)]
    before = {name: [kernel() + PADDING] for name in names}
    after = {name: [kernel("-", first=9) + PADDING] for name in names}
    after["Suite.Case5"] = [kernel() + PADDING + "  __syncthreads();\n"]
    return gtest_run(tmp_path / "a", before), gtest_run(tmp_path / "b", after)


def press(browser, title):
    next(button for button in browser.find_all("button") if button.text == title).click()


def listed_tests(browser):
    return browser.texts(".test:not([hidden]) .name")


def test_views_show_the_edit_and_the_full_kernel(browser, show, two_causes):
    show(*two_causes)
    assert browser.texts(".test:first-of-type .edited") == ["+", "-"]
    assert "float" in browser.texts(".code .type")
    assert len(browser.find_all(".test:first-of-type tr:has(.text.removed):has(.text.added)")) == 1
    press(browser, "Unified")
    assert browser.find_all("tr:has(.text.removed):has(.text.added)") == []
    assert "step29" not in browser.find(".test").text
    press(browser, "Full kernels")
    assert "step29" in browser.find(".test").text


def test_causes_and_search_filter_the_tests(browser, show, two_causes):
    show(*two_causes)
    rare = browser.find_all(".cause")[1]
    assert "__syncthreads" in rare.text
    rare.click()
    assert listed_tests(browser) == ["Suite.Case5"]
    rare.click()
    assert len(listed_tests(browser)) == 6
    browser.find("input").send_keys("SYNCTHREADS")
    assert listed_tests(browser) == ["Suite.Case5"]
    assert browser.texts(".found") == ["syncthreads"]


def test_a_slower_benchmark_is_one_click_from_its_added_kernel(browser, show, tmp_path):
    before = {f"bench{n}": ([kernel()], ["10 us", "10 us"]) for n in range(9)}
    after = {name: ([kernel("*")], times) for name, (_, times) in before.items()}
    after["bench8"] = ([kernel(), "  extra();\n"], ["30 us", "30 us"])
    show(benchmark_run(tmp_path / "a", before), benchmark_run(tmp_path / "b", after))
    assert "+200.0%" in browser.find("#costs tbody tr").text
    assert "extra();" not in browser.find("#tests").text
    browser.find("#costs .jump").click()
    assert "extra();" in browser.find("#tests").text
    assert "bench8" in browser.driver.switch_to.active_element.text


def test_the_limit_ends_the_page_and_keeps_each_cause(browser, show, two_causes):
    show(*two_causes, "--html-max-diffs=2", "--html-omit-preamble")
    assert listed_tests(browser) == ["Suite.Case0", "Suite.Case5"]
    notice = "Only 2 of 6 mismatches are shown. To show all, pass --html-max-diffs 6"
    assert browser.find("main > :last-child").text == notice
    assert browser.find_all("#preamble") == []


def test_names_and_code_stay_text(browser, show, tmp_path):
    markup = "</script><img/src=x>"
    before = gtest_run(tmp_path / "a", {markup: [f"  // é {markup} 1\n"]}, run_name=markup)
    after = gtest_run(tmp_path / "b", {markup: [f"  // é {markup} 2\n"]}, env=f"A={markup}")
    page = show(before, after)
    assert listed_tests(browser) == [markup]
    assert browser.texts(".edited") == ["1", "2"]
    assert browser.find_all("img") == []
    assert "<img" not in page.read_text()


def test_a_crash_heads_the_page(browser, show, tmp_path):
    run = gtest_run(tmp_path / "a", {"A.B": [kernel()]}, exitcode="139")
    show(run, run, status=2)
    assert "incomplete" in browser.find("h1").text
    assert "signal 11" in browser.find(".notice").text


def test_it_fits_a_phone(browser, show, two_causes):
    show(*two_causes, width=375, dark=True)
    assert not browser.overflows_sideways()


def test_two_hundred_diffs_take_under_a_megabyte(browser, show, shared, tmp_path):
    flags = ["--kernels=200", "--changed=1", "--renumbered"]
    subprocess.run([sys.executable, shared / "make_corpus.py", tmp_path / "c", *flags], check=True)
    page = show(tmp_path / "c/a", tmp_path / "c/b")
    assert page.stat().st_size < 1_000_000
    assert browser.texts(".figures strong")[0] == "200"
    assert browser.find_all("#limit") == []
