// Package grpcresilience applies resilience policies to gRPC clients, and sheds load in servers.
//
// gRPC carries deadlines and balances endpoints by itself, so leave Failover out of these policies.
package grpcresilience

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/chaos/chaos/resilience"
)

// UnaryClient runs each call under p.
//
// A call is retried or hedged only if it is safe to repeat: its method is among idempotentMethods
// ("/shop.Catalog/Get"), has an idempotency_level in its .proto file, or the call has
// idempotency-key metadata. Its reply must also be a protobuf message.
//
// Errors have a gRPC status and also work with [errors.Is].
func UnaryClient(p *resilience.Policy, idempotentMethods ...string) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
		var callOptions []resilience.CallOption
		newReply := func() any { return reply }
		message, isProto := reply.(proto.Message)
		repeatable := isProto && (slices.Contains(idempotentMethods, method) || hasIdempotencyKey(ctx) || declaredIdempotent(method))
		if repeatable {
			// A losing hedge may outlive this call, so attempts share no memory with the caller.
			callOptions = append(callOptions, resilience.Idempotent())
			replyType := message.ProtoReflect().Type()
			newReply = func() any { return replyType.New().Interface() }
			if request, ok := req.(proto.Message); ok {
				req = proto.Clone(request)
			}
		}
		shared := slices.DeleteFunc(slices.Clone(opts), isOutput)
		got, err := resilience.Do(ctx, p, func(ctx context.Context) (*answer, error) {
			a := &answer{reply: newReply()}
			own := append(slices.Clip(shared), grpc.Header(&a.header), grpc.Trailer(&a.trailer), grpc.Peer(&a.peer))
			err := invoke(outgoing(ctx), method, req, a.reply, cc, own...)
			return a, classified(err, a.trailer)
		}, callOptions...)
		if got != nil {
			got.fill(opts)
		}
		if err == nil && repeatable {
			proto.Reset(message)
			proto.Merge(message, got.reply.(proto.Message))
		}
		return withStatus(err)
	}
}

// An answer is all that one attempt writes.
type answer struct {
	reply           any
	header, trailer metadata.MD
	peer            peer.Peer
}

func isOutput(opt grpc.CallOption) bool {
	switch opt.(type) {
	case grpc.HeaderCallOption, grpc.TrailerCallOption, grpc.PeerCallOption:
		return true
	}
	return false
}

func (a *answer) fill(opts []grpc.CallOption) {
	for _, opt := range opts {
		switch opt := opt.(type) {
		case grpc.HeaderCallOption:
			*opt.HeaderAddr = a.header
		case grpc.TrailerCallOption:
			*opt.TrailerAddr = a.trailer
		case grpc.PeerCallOption:
			*opt.PeerAddr = a.peer
		}
	}
}

func hasIdempotencyKey(ctx context.Context) bool {
	md, _ := metadata.FromOutgoingContext(ctx)
	keys := md.Get("idempotency-key")
	return len(keys) > 0 && keys[0] != ""
}

func declaredIdempotent(method string) bool {
	name := protoreflect.FullName(strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", "."))
	descriptor, err := protoregistry.GlobalFiles.FindDescriptorByName(name)
	if err != nil {
		return false
	}
	options, _ := descriptor.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
}

func outgoing(ctx context.Context) context.Context {
	if resilience.RetriesDisabled(ctx) {
		return metadata.AppendToOutgoingContext(ctx, resilience.NoRetryHeader, "1")
	}
	return ctx
}

// StreamClient runs each stream under p as one attempt, never repeated. The timeout and the
// bulkhead slot cover the whole stream, and the breaker counts its final status, so give
// long-lived streams a policy of their own with [resilience.NoTimeout].
func StreamClient(p *resilience.Policy) grpc.StreamClientInterceptor {
	return func(ctx context.Context, desc *grpc.StreamDesc, cc *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		opened, failed := make(chan grpc.ClientStream), make(chan error, 1)
		go func() {
			_, err := resilience.Do(ctx, p, func(ctx context.Context) (struct{}, error) {
				finished := make(chan error, 1)
				onFinish := grpc.OnFinish(func(err error) { finished <- err })
				stream, err := open(outgoing(ctx), desc, cc, method, append(slices.Clip(opts), onFinish)...)
				if err == nil {
					opened <- stream
					select {
					case err = <-finished:
					case <-ctx.Done():
						err = ctx.Err()
					}
				}
				return struct{}{}, classified(err, nil)
			})
			failed <- err
		}()
		select {
		case stream := <-opened:
			return stream, nil
		case err := <-failed:
			return nil, withStatus(err)
		}
	}
}
