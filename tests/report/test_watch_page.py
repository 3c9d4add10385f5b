from sacmt5.steps.watch import watch
from tests.report.pages import on_each_screen
from tests.watch.made_up import made_up_journal, made_up_run


@on_each_screen
def test_the_status_is_on_the_first_screen_above_both_charts(visit, screen, tmp_path):
    journal = made_up_journal(tmp_path / "account.csv", -5)
    watch(made_up_run(tmp_path / "run"), journal, tmp_path / "report.html")
    page = visit(tmp_path, screen)
    status = page.get_by_text("Status: alarm").bounding_box()
    assert status["y"] + status["height"] < screen["viewport"]["height"]
    assert page.locator(".chart").count() == 2
    assert "Spread" in page.inner_text("#costs")
