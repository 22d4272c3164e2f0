"""Prints figures beside their limits, and remembers those that are over."""


class Scorecard:
    def __init__(self) -> None:
        self.failures: list[str] = []

    def judge(self, subject: str, measure: str, value: float, limit: float | None, remark: str = "") -> None:
        """Without a limit, the figure is only shown."""
        if limit is None:
            print(f"-    {subject:<26} {measure:<24} {value:8.2g}  not judged    {remark}", flush=True)
            return
        passed = value <= limit  # false for NaN
        line = f"{subject:<26} {measure:<24} {value:8.2g}  limit {limit:<6.2g}  {remark}".rstrip()
        print("ok  " if passed else "FAIL", line, flush=True)
        if not passed:
            self.failures.append(line)
