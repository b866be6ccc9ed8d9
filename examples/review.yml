# Copy to .github/workflows/review.yml. It needs the secret GEMINI_API_KEY, and the variable ENSEMBRA_SOURCE:
# what pip should install, such as git+https://github.com/OWNER/ensembra@COMMIT.
name: Ensembra review
on: pull_request
permissions:
  actions: read
  contents: read
  security-events: write
concurrency: # a new push ends the review of the one before
  group: ensembra-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  review:
    # A pull request from a fork or from Dependabot gets no secrets, so it could not be reviewed.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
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
          status=0
          said=$(ensembra review --range "$BASE...HEAD") || status=$?
          printf '%s\n' "$said"
          case "$status $said" in
          "2 "*$'\nThere is no change to review.'*) ;; # as when it holds only Ensembra's reports
          *) exit "$status" ;;
          esac
      - name: Export the findings
        id: export
        if: ${{ !cancelled() }}
        run: ensembra show --sarif -o "$RUNNER_TEMP/review.sarif"
      # A private repository needs a licence for code scanning. With one, set the variable
      # ENSEMBRA_CODE_SCANNING to true. Without it, the findings are in the log of the review.
      - uses: github/codeql-action/upload-sarif@v4
        if: >-
          !cancelled() && steps.export.outcome == 'success'
          && (!github.event.repository.private || vars.ENSEMBRA_CODE_SCANNING == 'true')
        with:
          sarif_file: ${{ runner.temp }}/review.sarif
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
