# Debian builds scikit-learn for ppc64le. PyPI has no wheel of it there.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-sklearn \
    && rm -rf /var/lib/apt/lists/*
COPY train.py /app/train.py
USER 1000
