# One image for every part. On Linux, torch brings its own CUDA libraries.
FROM python:3.14

RUN --mount=type=bind,target=/source \
    /source/infra/deploy/gensim.sh && \
    pip install --no-cache-dir --constraint /source/constraints.txt "/source[gensim,s3]"

RUN useradd --create-home nia && install --directory --owner nia /artefacts /cache /studies
USER nia
ENV NIA_CACHE=/cache HF_HOME=/cache/hub
WORKDIR /studies
ENTRYPOINT ["nia"]
CMD ["--help"]
