package grpcresilience

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/chaos/chaos/resilience"
)

// UnaryServer answers ResourceExhausted to calls beyond limit, which may be nil for no limit. It
// also applies [resilience.WithoutRetries] when the client says that it does the retrying.
func UnaryServer(limit *resilience.Bulkhead) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
		err = serve(ctx, limit, func(ctx context.Context) error {
			reply, err = handle(ctx, req)
			return err
		})
		return reply, err
	}
}

// StreamServer is [UnaryServer] for streams. A stream holds its slot until it ends.
func StreamServer(limit *resilience.Bulkhead) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		return serve(stream.Context(), limit, func(ctx context.Context) error {
			return handle(server, serverStream{stream, ctx})
		})
	}
}

func serve(ctx context.Context, limit *resilience.Bulkhead, handle func(context.Context) error) error {
	if limit != nil {
		if err := limit.Acquire(ctx); err != nil {
			return withStatus(err)
		}
		defer limit.Release()
	}
	if slices.Contains(metadata.ValueFromIncomingContext(ctx, resilience.NoRetryHeader), "1") {
		ctx = resilience.WithoutRetries(ctx)
	}
	return handle(ctx)
}

type serverStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s serverStream) Context() context.Context { return s.ctx }
