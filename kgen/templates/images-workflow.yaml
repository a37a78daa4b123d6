# Builds each image for each architecture, verifies it, and moves the image's own tag only when all have passed.
# Set the variables REGISTRY and REGISTRY_USER, and the secret REGISTRY_PASSWORD.
# Values from kgen.yaml reach the commands through the environment, so a shell never reads them as code.
name: images

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: images-${{ github.ref }}

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
      - run: pipx install kgen-gitops # pin the version that you render with
      - id: plan
        run: |
          matrix=$(kgen matrix)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  build:
    name: ${{ matrix.image }} on ${{ matrix.arch }}
    needs: plan
    if: fromJSON(needs.plan.outputs.matrix).include[0] != null
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      CANDIDATE: ${{ matrix.archRef }}-${{ github.run_id }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
      - if: matrix.emulated
        uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - if: github.event_name == 'push'
        uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Build
        env:
          CONTEXT: ${{ matrix.context }}
          DOCKERFILE: ${{ matrix.dockerfile }}
        run: docker buildx build --load --platform "$PLATFORM" --tag "$CANDIDATE" --file "./$DOCKERFILE" "./$CONTEXT"
      - name: Verify
        env:
          VERIFY: ${{ toJSON(matrix.verify) }}
        shell: python
        run: |
          import json, os, subprocess, sys

          command = json.loads(os.environ["VERIFY"])
          if not command:
              sys.exit("this image has no verify command in kgen.yaml")
          options = ["--rm", "--platform", os.environ["PLATFORM"], "--entrypoint", command[0]]
          sys.exit(subprocess.call(["docker", "run", *options, os.environ["CANDIDATE"], *command[1:]]))
      - name: Push what was verified
        if: github.event_name == 'push'
        run: docker push "$CANDIDATE"

  publish:
    needs: [plan, build]
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    steps:
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_PASSWORD }}
      - name: Publish each index
        env:
          MATRIX: ${{ needs.plan.outputs.matrix }}
        shell: python
        run: |
          import json, os, subprocess

          candidates = {}
          for row in json.loads(os.environ["MATRIX"])["include"]:
              candidates.setdefault(row["ref"], []).append(row["archRef"] + "-" + os.environ["GITHUB_RUN_ID"])
          for ref, images in candidates.items():
              subprocess.check_call(["docker", "buildx", "imagetools", "create", "--tag", ref, *images])
