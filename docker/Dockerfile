# The Pulumi CLI with Trestle installed, for a user that is not root. From the checkout's root:
#
#   docker build --file docker/Dockerfile --tag trestle .

# Has cargo and a C compiler. Its C library must be no newer than PULUMI_IMAGE's.
ARG RUST_IMAGE=rust:1.95-bookworm
# Has `pulumi` on PATH, `useradd`, and the runtime of the programs' language.
ARG PULUMI_IMAGE=pulumi/pulumi-base:3.277.0

FROM ${RUST_IMAGE} AS build
ARG CARGO_PROFILE=release
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --profile "${CARGO_PROFILE}" --root /out

FROM ${PULUMI_IMAGE}
COPY --from=build /out/bin/trestle /usr/local/bin/trestle
RUN useradd --create-home --uid 10001 trestle && install -d -o trestle -g trestle /project
# A number, so that Kubernetes can tell that it is not root.
USER 10001
# CI systems often move HOME, and the plugin must still be found.
ENV PULUMI_HOME=/home/trestle/.pulumi
RUN trestle install
WORKDIR /project
CMD ["pulumi"]
