# From the root of the checkout: docker build -f examples/docker/Dockerfile -t chaos .
ARG BUILD_IMAGE=golang:1.26-alpine
# Another base needs a shell, kubectl and CA certificates, or else apk to install the last two.
ARG BASE_IMAGE=alpine:3.22

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -o /chaos ./cmd/chaos

# The shell is for scenarios' commands, and kubectl for finding and deleting pods.
FROM $BASE_IMAGE
RUN command -v kubectl || apk add --no-cache ca-certificates kubectl
COPY --from=build /chaos /usr/local/bin/chaos
USER 65532:65532
ENTRYPOINT ["chaos"]
