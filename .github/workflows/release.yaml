# Tests every change. A tag such as v1.2.3 also releases it; SECURITY.md says what is released and how to verify it.
# npm's packages are installed only in jobs that can neither write nor sign, and inside the image's build.
name: release

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    # The oldest Node.js that is supported, on the Debian whose packages .ci/run installs.
    container:
      image: docker.io/library/node:20-bookworm
      options: --init
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - run: .ci/run

  package:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check the versions
        id: version
        run: |
          version=${GITHUB_REF_NAME#v}
          if [[ ! $GITHUB_REF_NAME =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
            echo "The tag must look like v1.2.3 or v1.2.3-rc.1." >&2
            exit 1
          fi
          agrees() { [[ $2 == "$version" ]] || { echo "The tag says $version, but $1 says $2." >&2; exit 1; }; }
          for file in package.json package-lock.json; do
            agrees "$file" "$(node -p "require('./$file').version")"
          done
          for field in version appVersion; do
            agrees "the chart's $field" "$(sed -n "s/^$field: //p" charts/valuesguard/Chart.yaml)"
          done
          echo "version=$version" >>"$GITHUB_OUTPUT"
      - run: npm ci --ignore-scripts && npm run build
      - name: Pack the npm package
        run: |
          mkdir release
          # npm accepts provenance only from the repository that the package names.
          npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          npm pkg delete scripts devDependencies
          # The build lists what it bundled. An attested list also needs a serial number.
          node -p "JSON.stringify({...require('./dist/npm.cdx.json'), serialNumber: 'urn:uuid:' + crypto.randomUUID()})" \
            >release/npm.cdx.json
          npm pack --pack-destination release
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: npm
          path: release
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # Give this environment required reviewers, to have a person approve each release.
    environment: release
    permissions:
      contents: read
      packages: write
      id-token: write
      attestations: write
    env:
      VERSION: ${{ needs.package.outputs.version }}
      REGISTRY: ghcr.io
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: npm
          path: release
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - uses: sigstore/cosign-installer@6f9f17788090df1f26f669e9d70d6ae9567deba6 # v4.1.2
      - uses: docker/setup-qemu-action@96fe6ef7f33517b61c61be40b68a1882f3264fb8 # v4.2.0
        with:
          platforms: arm64
          cache-image: false
      - uses: docker/setup-buildx-action@37fe631027851001ddb9b187196cc803df7f5f0e # v4.3.0
        with:
          cache-binary: false
      - name: Install Helm
        run: |
          micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$RUNNER_TEMP/helm" \
            kubernetes-helm=4.2.0
          echo "$RUNNER_TEMP/helm/bin" >>"$GITHUB_PATH"
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"

      - name: Push the image
        id: image
        run: |
          name=$REGISTRY/${GITHUB_REPOSITORY,,}
          docker buildx build --push --tag "$name:$VERSION" --platform linux/amd64,linux/arm64 \
            --sbom=true --provenance=mode=max --metadata-file "$RUNNER_TEMP/image.json" \
            --build-arg "VERSION=$VERSION" --build-arg "REVISION=$GITHUB_SHA" \
            --build-arg "SOURCE=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          digest=$(jq --exit-status --raw-output '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          printf 'name=%s\ndigest=%s\n' "$name" "$digest" >>"$GITHUB_OUTPUT"
      # The released chart names the image by digest, so the chart's signature covers the image too.
      - name: Push the chart
        id: chart
        env:
          IMAGE: ${{ steps.image.outputs.name }}
          IMAGE_DIGEST: ${{ steps.image.outputs.digest }}
        run: |
          sed -i -e '/^# No image is published/d' -e "/^image:/,/^\$/ {
            s|^  registry: .*|  registry: \"$REGISTRY\"|
            s|^  repository: .*|  repository: \"${IMAGE#*/}\"|
            s|^  digest: .*|  digest: \"$IMAGE_DIGEST\"|
          }" charts/valuesguard/values.yaml
          helm package charts/valuesguard --destination "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/valuesguard-$VERSION.tgz" "oci://$IMAGE/charts" 2>&1 | tee "$RUNNER_TEMP/pushed"
          digest=$(grep --only-matching --max-count=1 'sha256:[0-9a-f]\{64\}' "$RUNNER_TEMP/pushed")
          printf 'name=%s\ndigest=%s\n' "$IMAGE/charts/valuesguard" "$digest" >>"$GITHUB_OUTPUT"
          cat >release/chart.cdx.json <<JSON
          {
            "bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
            "serialNumber": "urn:uuid:$(node -p 'crypto.randomUUID()')",
            "metadata": {"component": {"type": "application", "name": "valuesguard", "version": "$VERSION"}},
            "components": [{
              "type": "container", "name": "$IMAGE", "version": "$VERSION",
              "hashes": [{"alg": "SHA-256", "content": "${IMAGE_DIGEST#sha256:}"}]
            }]
          }
          JSON

      - name: Sign the image and the chart
        env:
          IMAGE: ${{ steps.image.outputs.name }}@${{ steps.image.outputs.digest }}
          CHART: ${{ steps.chart.outputs.name }}@${{ steps.chart.outputs.digest }}
        run: cosign sign --yes "$IMAGE" "$CHART"
      - name: Attest the image's provenance
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
      - name: Attest the chart's provenance
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ steps.chart.outputs.name }}
          subject-digest: ${{ steps.chart.outputs.digest }}
      - name: Attest the chart's SBOM
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-name: ${{ steps.chart.outputs.name }}
          subject-digest: ${{ steps.chart.outputs.digest }}
          sbom-path: release/chart.cdx.json
      - name: Attest the npm package's provenance
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: release/*.tgz
      - name: Attest the npm package's SBOM
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: release/*.tgz
          sbom-path: release/npm.cdx.json
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: release
          if-no-files-found: error

  announce:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
          path: release
      - name: Create the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes \
            "--prerelease=$PRERELEASE"

  # Off until the package's name on npm is yours, and trusts this workflow as its publisher. It needs no token.
  npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
          path: release
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - name: Publish to npm
        env:
          CHANNEL: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: npm publish ./release/*.tgz --provenance --access public --tag "$CHANNEL"
