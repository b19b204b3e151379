#!/bin/sh
# Builds the release files into dist/. Run it through `make dist`.
set -eu
: "${VERSION:?}" "${LDFLAGS:?}" "${PLATFORMS:?}"
nfpm="go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.49.1"

rm -rf dist
mkdir -p dist/stage
for platform in $PLATFORMS; do
	os=${platform%/*} arch=${platform#*/}
	echo "==> $platform"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "$LDFLAGS" -o dist/stage/shoal .
	cp dist/stage/shoal "dist/shoal_${VERSION}_${os}_$arch"
	if [ "$os" = linux ]; then
		for format in deb rpm; do
			ARCH=$arch $nfpm package --config packaging/nfpm.yaml --packager $format --target "dist/shoal_${VERSION}_$arch.$format"
		done
	fi
done
rm -r dist/stage

cd dist
if command -v sha256sum >/dev/null; then sha256sum shoal_*; else shasum -a 256 shoal_*; fi >SHA256SUMS
