# Its kgen.lock has an entry in every state that format 1 can record. The images and packages are made up.
apiVersion: kgen/v1
namespace: research
pin: {images: true, packages: true}

platforms:
  x86: {arch: amd64}
  arm: {arch: arm64}
  power: {arch: ppc64le}

images:
  server: {ref: "example/server:2", arch: [amd64, arm64]}
  by-digest: {ref: "example/server@sha256:84a1268dc867384b241fe6f2d14e2804bf341b24b0a2848206e1a336d70f81e2"}
  not-linux: {ref: "example/windows:1"}
  unpublished:
    ref: example/trainer:1
    arch: [amd64, ppc64le]
    build: {context: trainer}
    verify: [python, --version]

inferenceServices:
  ranker:
    predictor: {image: server, platform: x86}

pipelines:
  states:
    defaults: {python: "steps.py:step", image: "python:3.11"}
    steps:
      wheels-and-source: {packages: [board, native], platform: [x86, arm, power]}
      source-at-url: {packages: ["tool @ https://git.example.com/tool.zip"], platform: x86}
      unavailable: {packages: [vision]}
      contradictory: {packages: [left, right]}
      nothing-to-install: {packages: ["plain ; platform_machine == 'aarch64'"], platform: x86}
      folder-of-the-pod: {packages: [private], findLinks: [/wheels], platform: x86}
      musl: {image: "python:3.12-alpine", packages: [plain], platform: [x86, power]}
      assumed: {image: "example/base:1", packages: [plain], platform: x86}
      from-a-file: {requirements: requirements.txt, indexUrls: ["https://pypi.org/simple"], platform: x86}
      cpu-torch: {packages: [torch, unsized], torch: cpu, platform: x86, resources: {disk: 1Gi}}
gitops: {tool: flux}
