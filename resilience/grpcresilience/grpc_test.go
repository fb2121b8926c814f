package grpcresilience_test

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/chaos/chaos/resilience"
	"github.com/chaos/chaos/resilience/grpcresilience"
)

const check = health.Health_Check_FullMethodName

// A rig is a real gRPC client and server. Each call, numbered from 1, ends as answer says.
type rig struct {
	health.UnimplementedHealthServer
	answer func(ctx context.Context, call int64) error
	limit  *resilience.Bulkhead
	calls  atomic.Int64
	conn   *grpc.ClientConn
}

var serving = &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}

func (r *rig) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	return serving, r.answer(ctx, r.calls.Add(1))
}

func (r *rig) Watch(_ *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	if err := stream.Send(serving); err != nil {
		return err
	}
	return r.answer(stream.Context(), r.calls.Add(1))
}

func (r *rig) start(t *testing.T, cfg resilience.Config, idempotentMethods ...string) health.HealthClient {
	listener := bufconn.Listen(1 << 16)
	server := grpc.NewServer(
		grpc.UnaryInterceptor(grpcresilience.UnaryServer(r.limit)),
		grpc.StreamInterceptor(grpcresilience.StreamServer(r.limit)),
		grpc.UnknownServiceHandler(func(_ any, s grpc.ServerStream) error { return r.answer(s.Context(), r.calls.Add(1)) }))
	health.RegisterHealthServer(server, r)
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	t.Cleanup(server.Stop)
	p := resilience.New(cfg)
	conn, err := grpc.NewClient("passthrough:///rig",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithUnaryInterceptor(grpcresilience.UnaryClient(p, idempotentMethods...)),
		grpc.WithStreamInterceptor(grpcresilience.StreamClient(p)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	r.conn = conn
	return health.NewHealthClient(conn)
}

func always(code codes.Code) *rig {
	return &rig{answer: func(context.Context, int64) error { return status.Error(code, "as planned") }}
}

func hang(ctx context.Context, _ int64) error {
	<-ctx.Done()
	return ctx.Err()
}

func (r *rig) expect(t *testing.T, err error, code codes.Code, calls int64) {
	t.Helper()
	if status.Code(err) != code || r.calls.Load() != calls {
		t.Errorf("got %v after %d calls, want %v after %d", err, r.calls.Load(), code, calls)
	}
}

var (
	request  = &health.HealthCheckRequest{}
	retrying = resilience.Config{Retry: &resilience.RetryConfig{}}
)

func TestOnlyTransientCodesAreRetried(t *testing.T) {
	for code, calls := range map[codes.Code]int64{codes.Unavailable: 3, codes.ResourceExhausted: 3, codes.Internal: 1, codes.NotFound: 1} {
		synctest.Test(t, func(t *testing.T) {
			r := always(code)
			_, err := r.start(t, retrying, check).Check(t.Context(), request)
			r.expect(t, err, code, calls)
			if got := status.Convert(err).Message(); got != "as planned" {
				t.Errorf("the server's message became %q", got)
			}
		})
	}
}

func TestAnUndeclaredMethodIsRetriedOnlyWithAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := always(codes.Unavailable)
		client := r.start(t, retrying)
		_, err := client.Check(t.Context(), request)
		r.expect(t, err, codes.Unavailable, 1)
		_, err = client.Check(metadata.AppendToOutgoingContext(t.Context(), "Idempotency-Key", "k"), request)
		r.expect(t, err, codes.Unavailable, 1+3)
	})
}

func TestTheProtoFileCanDeclareAMethodIdempotent(t *testing.T) {
	message := proto.String(".grpc.health.v1.HealthCheckRequest")
	file, err := protodesc.NewFile(&descriptorpb.FileDescriptorProto{
		Name: proto.String("shop.proto"), Package: proto.String("shop"), Dependency: []string{"grpc/health/v1/health.proto"},
		Service: []*descriptorpb.ServiceDescriptorProto{{Name: proto.String("Catalog"), Method: []*descriptorpb.MethodDescriptorProto{{
			Name: proto.String("Get"), InputType: message, OutputType: message,
			Options: &descriptorpb.MethodOptions{IdempotencyLevel: descriptorpb.MethodOptions_NO_SIDE_EFFECTS.Enum()},
		}}}},
	}, protoregistry.GlobalFiles)
	if err != nil {
		t.Fatal(err)
	}
	if _, missing := protoregistry.GlobalFiles.FindFileByPath(file.Path()); missing != nil {
		if err := protoregistry.GlobalFiles.RegisterFile(file); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		r := always(codes.Unavailable)
		r.start(t, retrying)
		r.expect(t, r.conn.Invoke(t.Context(), "/shop.Catalog/Get", request, &health.HealthCheckRequest{}), codes.Unavailable, 3)
	})
}

func TestPushbackIsHonoured(t *testing.T) {
	for pause, want := range map[string]struct {
		calls int64
		wait  time.Duration
	}{"2000": {3, 4 * time.Second}, "-1": {1, 0}} {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{answer: func(ctx context.Context, _ int64) error {
				return errors.Join(grpc.SetTrailer(ctx, metadata.Pairs("grpc-retry-pushback-ms", pause)), status.Error(codes.Unavailable, ""))
			}}
			start := time.Now()
			_, err := r.start(t, retrying, check).Check(t.Context(), request)
			r.expect(t, err, codes.Unavailable, want.calls)
			if waited := time.Since(start).Truncate(time.Second); waited != want.wait {
				t.Errorf("pushback %s: waited %v, want %v", pause, waited, want.wait)
			}
		})
	}
}

func TestTimeoutsOpenTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{answer: hang}
		client := r.start(t, resilience.Config{Timeout: time.Second, Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1}})
		_, err := client.Check(t.Context(), request)
		r.expect(t, err, codes.DeadlineExceeded, 1)
		_, err = client.Check(t.Context(), request)
		r.expect(t, err, codes.Unavailable, 1)
		if !errors.Is(err, resilience.ErrBreakerOpen) {
			t.Errorf("got %v, want ErrBreakerOpen", err)
		}
	})
}

func TestAHedgeFillsTheReplyAndTrailer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{answer: func(ctx context.Context, call int64) error {
			if call == 1 {
				return hang(ctx, call)
			}
			return grpc.SetTrailer(ctx, metadata.Pairs("from", "hedge"))
		}}
		var trailer metadata.MD
		reply, err := r.start(t, resilience.Config{Hedge: &resilience.HedgeConfig{}}, check).Check(t.Context(), request, grpc.Trailer(&trailer))
		r.expect(t, err, codes.OK, 2)
		synctest.Wait()
		if !proto.Equal(reply, serving) || len(trailer.Get("from")) != 1 {
			t.Errorf("reply %v, trailer %v", reply, trailer)
		}
	})
}

func TestExclusiveRetriesReachTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{answer: func(ctx context.Context, _ int64) error {
			if !resilience.RetriesDisabled(ctx) {
				return status.Error(codes.FailedPrecondition, "the server may still retry")
			}
			return nil
		}}
		_, err := r.start(t, resilience.Config{Retry: &resilience.RetryConfig{Exclusive: true}}, check).Check(t.Context(), request)
		r.expect(t, err, codes.OK, 1)
	})
}

// watch reads a stream's one message, and returns a function that waits for its end.
func watch(t *testing.T, client health.HealthClient) func() error {
	t.Helper()
	stream, err := client.Watch(t.Context(), request)
	if err == nil {
		_, err = stream.Recv()
	}
	if err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return func() error {
		_, err := stream.Recv()
		synctest.Wait()
		return err
	}
}

func TestAStreamHoldsItsSlotUntilItEnds(t *testing.T) {
	one := resilience.BulkheadConfig{MaxConcurrent: 1}
	for _, onServer := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			r := &rig{answer: func(context.Context, int64) error { <-release; return nil }}
			cfg := resilience.Config{Bulkhead: &one}
			if onServer {
				cfg.Bulkhead, r.limit = nil, resilience.NewBulkhead(one)
			}
			client := r.start(t, cfg)
			end := watch(t, client)
			_, err := client.Check(t.Context(), request)
			r.expect(t, err, codes.ResourceExhausted, 1)
			close(release)
			if err := end(); !errors.Is(err, io.EOF) {
				t.Fatalf("the stream ended with %v", err)
			}
			_, err = client.Check(t.Context(), request)
			r.expect(t, err, codes.OK, 2)
		})
	}
}

func TestAStreamsFinalStatusCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := always(codes.Internal)
		client := r.start(t, resilience.Config{Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1}})
		r.expect(t, watch(t, client)(), codes.Internal, 1)
		_, err := client.Watch(t.Context(), request)
		r.expect(t, err, codes.Unavailable, 1)
	})
}
