package faultproxy_test

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/chaos/chaos/faultproxy"
)

func healthClient(t *testing.T, r *rig) healthpb.HealthClient {
	conn := must(grpc.NewClient("passthrough:///"+r.Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))
	t.Cleanup(func() { _ = conn.Close() })
	return healthpb.NewHealthClient(conn)
}

func startGRPC(t *testing.T) (*rig, healthpb.HealthClient, *health.Server, *grpc.Server) {
	listener, server, service := listen(t), grpc.NewServer(), health.NewServer()
	healthpb.RegisterHealthServer(server, service)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	r := start(t, listener.config("h2c"))
	return r, healthClient(t, r), service, server
}

func TestGRPCStatuses(t *testing.T) {
	r, client, _, _ := startGRPC(t)
	injected := Fault{Error: &faultproxy.Reply{GRPC: "resource_exhausted", Body: "100% full, désolé"}}
	for i, c := range []struct {
		faults          []Fault
		service         string
		given, upstream faultproxy.Code
	}{
		{nil, "", "ok", "ok"},
		{nil, "missing", "not_found", "not_found"},
		{[]Fault{{SlowClose: time.Millisecond}}, "missing", "not_found", "not_found"},
		{[]Fault{injected}, "", "resource_exhausted", ""},
		{[]Fault{at(faultproxy.AtResponse, injected)}, "", "resource_exhausted", "ok"},
		{[]Fault{at(faultproxy.AtBody, injected)}, "", "resource_exhausted", "ok"},
	} {
		r.set(c.faults...)
		_, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{Service: c.service})
		equal(t, "code", int(status.Code(err)), c.given.Number())
		if c.given != c.upstream {
			equal(t, "message", status.Convert(err).Message(), injected.Error.Body)
		}
		call := r.ended(i+1, faultproxy.Completed)
		equal(t, "codes", [2]faultproxy.Code{call.GRPC, call.UpstreamGRPC}, [2]faultproxy.Code{c.given, c.upstream})
		equal(t, "protocol", call.Protocol, faultproxy.GRPC)
	}
	r.set(injected)
	plain, _ := fetch(t, r.client(false), r.URL())
	equal(t, "status for a caller that is not gRPC", plain, 429)
}

func TestFaultOnOneStreamSparesTheOthers(t *testing.T) {
	r, client, service, _ := startGRPC(t)
	watch := must(client.Watch(t.Context(), &healthpb.HealthCheckRequest{}))
	must(watch.Recv())

	r.set(Fault{Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = client.Check(ctx, &healthpb.HealthCheckRequest{}) }()
	r.await(faultproxy.Held, 1)
	cancel()
	r.ended(1, faultproxy.HungUp)

	r.set(Fault{Drop: faultproxy.Reset})
	_, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{})
	equal(t, "code after a reset", status.Code(err), codes.Internal)

	service.SetServingStatus("", healthpb.HealthCheckResponse_NOT_SERVING)
	equal(t, "news on the open stream", must(watch.Recv()).GetStatus(), healthpb.HealthCheckResponse_NOT_SERVING)

	r.set(Fault{Drop: faultproxy.Close})
	_, err = client.Check(t.Context(), &healthpb.HealthCheckRequest{})
	equal(t, "code after a close", status.Code(err), codes.Unavailable)
	_, err = watch.Recv()
	equal(t, "code of the open stream", status.Code(err), codes.Unavailable)
}

func TestLostGRPCUpstreamIsUnavailable(t *testing.T) {
	r, client, _, server := startGRPC(t)
	watch := must(client.Watch(t.Context(), &healthpb.HealthCheckRequest{}))
	must(watch.Recv())
	server.Stop()
	_, err := watch.Recv()
	equal(t, "code of the open stream", status.Code(err), codes.Unavailable)
	_, err = client.Check(t.Context(), &healthpb.HealthCheckRequest{})
	equal(t, "code of a new call", status.Code(err), codes.Unavailable)
	r.ended(1, faultproxy.UpstreamError)
}

func TestGRPCClientMovesOnAfterGoAway(t *testing.T) {
	r, client, _, _ := startGRPC(t)
	r.set(Fault{Drop: faultproxy.GoAway})
	for i := range 3 {
		must(client.Check(t.Context(), &healthpb.HealthCheckRequest{}))
		equal(t, "connection", r.ended(i+1, faultproxy.Completed).Conn, uint64(i+1))
	}
}

func TestStubAnswersGRPC(t *testing.T) {
	r := start(t, Config{Stub: []faultproxy.Stub{{Body: "\x08\x01"}}})
	equal(t, "answer", must(healthClient(t, r).Check(t.Context(), &healthpb.HealthCheckRequest{})).GetStatus(), healthpb.HealthCheckResponse_SERVING)
}
