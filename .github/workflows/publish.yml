# Publishes each package whose version is not on npm yet. See docs/releasing.md.
name: Publish

on:
  workflow_dispatch:

permissions:
  contents: read

concurrency: publish

jobs:
  checks:
    # Every other job needs this one, so nothing runs until the scope is ours.
    if: vars.OWNED_NPM_SCOPE != '' && github.ref == 'refs/heads/main'
    uses: ./.github/workflows/checks.yml

  publish:
    needs: checks
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: npm
    permissions:
      contents: write # for the tags
      id-token: write # for provenance
    steps:
      - uses: actions/checkout@v5
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v5
        with:
          node-version: "24"
          package-manager-cache: false
      - name: Check that this commit may be published
        run: node tooling/release/before-publish.mjs
        env:
          OWNED_NPM_SCOPE: ${{ vars.OWNED_NPM_SCOPE }}
      - name: Build
        run: node tooling/bootstrap.mjs --types
      - name: Name this repository in each package, as provenance requires
        run: |
          for folder in packages/*; do
            npm --prefix "$folder" pkg set repository.type=git "repository.directory=$folder" \
              "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          done
      - name: Publish and tag
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          registry=$(npm config get registry)
          echo "${registry#*:}:_authToken=\${NODE_AUTH_TOKEN}" >> ~/.npmrc
          pnpm exec changeset publish
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_CONFIG_PROVENANCE: "true"
      - name: Push the tags of what was published
        if: ${{ !cancelled() }}
        run: git push origin --tags
