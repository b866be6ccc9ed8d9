# Copy to .github/workflows/review.yml. It needs the secret GEMINI_API_KEY, and the variable ENSEMBRA_SOURCE:
# what pip should install, such as git+https://github.com/OWNER/ensembra@COMMIT.
name: Ensembra review
on: pull_request
permissions:
  actions: read
  contents: read
  security-events: write
jobs:
  review:
    # A pull request from a fork gets no secrets, so it could not be reviewed.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # the merge base must be there
          persist-credentials: false
      - name: Install Ensembra
        env:
          SOURCE: ${{ vars.ENSEMBRA_SOURCE }}
        run: pipx install "$SOURCE"
      - name: Review
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          ensembra allow gemini
          ensembra config set final-auditor.chain gemini
          ensembra review --range "$BASE...HEAD"
      - name: Export the findings
        id: export
        if: ${{ !cancelled() }}
        run: ensembra show --sarif -o "$RUNNER_TEMP/review.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.export.outcome == 'success' }}
        with:
          sarif_file: ${{ runner.temp }}/review.sarif
