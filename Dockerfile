FROM golang:1.27-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make dev

# Jobs need a shell, and HTTP jobs need root certificates. Build on this image to add what yours run.
FROM debian:trixie-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/shoal /usr/bin/shoal
RUN useradd --uid 7646 --user-group --home-dir /var/lib/shoal --shell /usr/sbin/nologin shoal \
 && install -d -o shoal -g shoal -m 0700 /var/lib/shoal
USER 7646:7646
WORKDIR /var/lib/shoal
VOLUME /var/lib/shoal
EXPOSE 7646 7646/udp 7647 7648
ENTRYPOINT ["shoal"]
CMD ["agent", "-data-dir=/var/lib/shoal", "-bind=0.0.0.0", "-http-addr=0.0.0.0:7648"]
