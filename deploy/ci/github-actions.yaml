# Gives each pull request the verdict that the cluster would give. The job needs no access to the cluster.
#
# 1. Commit the cluster's policies to the default branch: valuesguard export > cluster-policies.yaml
#    Export them again whenever they change.
# 2. Set the repository variable VALUESGUARD_PACKAGE to the URL or path of the archive that `npm pack` made.
# 3. Save this file as .github/workflows/valuesguard.yaml, set RELEASES below, and make the job a required check.
#    Have the platform team own this file and the policies in CODEOWNERS, and the archive if it is in this repository.
name: valuesguard

on: pull_request

permissions:
  contents: read

env:
  POLICIES: cluster-policies.yaml
  # The folder that is applied to the cluster.
  RELEASES: apps

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # The merge commit, whose first parent is the target branch.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install valuesguard
        env:
          PACKAGE: ${{ vars.VALUESGUARD_PACKAGE }}
        run: npm install --global --ignore-scripts "${PACKAGE:?set the repository variable VALUESGUARD_PACKAGE}"
      # The policies come from the target branch, so a pull request cannot relax the ones that judge it.
      - name: Check the change
        run: |
          deployed=$RUNNER_TEMP/deployed
          git worktree add --quiet --detach "$deployed" HEAD^1
          mkdir -p "$deployed/$RELEASES"
          valuesguard check -p "$deployed/$POLICIES" --strict -o github --base "$deployed/$RELEASES" "$RELEASES"
