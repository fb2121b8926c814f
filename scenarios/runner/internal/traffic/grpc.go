package traffic

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// reconnect is quick, so that a target's time to recover is not the client's back-off.
var reconnect = grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 10 * time.Millisecond, Multiplier: 1, MaxDelay: 10 * time.Millisecond},
	MinConnectTimeout: 20 * time.Second,
}

type grpcSender struct {
	conn    *grpc.ClientConn
	path    string
	method  protoreflect.MethodDescriptor
	types   *dynamicpb.Types
	message string
	headers map[string]string
}

func newGRPCSender(ctx context.Context, spec scenarios.Traffic, env Environment) (*grpcSender, error) {
	address := env.Direct(cmp.Or(spec.GRPC.Target, env.Target))
	security := insecure.NewCredentials()
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		address, _, _ = strings.Cut(rest, "/")
		if scheme == "https" {
			security = credentials.NewTLS(env.Trust)
		}
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(security), grpc.WithConnectParams(reconnect),
		grpc.WithDisableRetry(), grpc.WithDisableServiceConfig(), grpc.WithNoProxy(), grpc.WithUserAgent("chaos"))
	if err != nil {
		return nil, err
	}
	s := &grpcSender{conn: conn, path: "/" + strings.TrimPrefix(spec.GRPC.Method, "/"), message: cmp.Or(string(spec.JSON), "{}"), headers: spec.Headers}
	// Reflection takes several calls on a cold server, so a short timeout of the traffic is not enough for it.
	ctx, cancel := context.WithTimeout(s.outgoing(ctx, identity{}), max(spec.Timeout, 10*time.Second))
	defer cancel()
	s.method, s.types, err = describeMethod(ctx, conn, *spec.GRPC)
	if err == nil {
		_, err = s.request(identity{})
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *grpcSender) outgoing(ctx context.Context, as identity) context.Context {
	sent := metadata.MD{}
	for name, values := range as.headers(s.headers) {
		sent.Set(name, values...)
	}
	return metadata.NewOutgoingContext(ctx, sent)
}

func (s *grpcSender) request(as identity) (*dynamicpb.Message, error) {
	request := dynamicpb.NewMessage(s.method.Input())
	if err := (protojson.UnmarshalOptions{Resolver: s.types}).Unmarshal([]byte(as.fill(s.message)), request); err != nil {
		return nil, fmt.Errorf("json is no %s: %w", s.method.Input().FullName(), err)
	}
	return request, nil
}

func (s *grpcSender) send(ctx context.Context, as identity, clock stopwatch) (history.Response, error) {
	request, err := s.request(as)
	if err != nil {
		return history.Response{}, notSent{err}
	}
	reply := dynamicpb.NewMessage(s.method.Output())
	var header, trailer metadata.MD
	err = s.conn.Invoke(s.outgoing(ctx, as), s.path, request, reply, grpc.Header(&header), grpc.Trailer(&trailer))
	clock.arrived()
	result := status.Convert(err)
	// The server shares the deadline, and can be the first to say that it has passed.
	if deadline, ok := ctx.Deadline(); ok && result.Code() != codes.OK && !time.Now().Before(deadline) {
		return history.Response{}, context.DeadlineExceeded
	}
	received := metadata.Join(header, trailer)
	if err != nil && (ctx.Err() != nil || len(received) == 0 && result.Code() == codes.Unavailable) {
		return history.Response{}, errors.New(result.Message())
	}
	code := faultproxy.Code(faultproxy.Code("").Values()[min(result.Code(), codes.Unauthenticated)])
	response := history.Response{Status: record.GRPCStatus(code), GRPC: string(code), Header: http.Header{}, Body: result.Message()}
	for name, values := range received {
		response.Header[http.CanonicalHeaderKey(name)] = values
	}
	if err == nil {
		response.Body, response.Partial = s.text(reply)
	}
	return response, nil
}

// text gives every field, since a check for `stale: false` would otherwise find nothing.
func (s *grpcSender) text(reply *dynamicpb.Message) (text string, partial bool) {
	encoded, err := protojson.MarshalOptions{Resolver: s.types, EmitDefaultValues: true, UseProtoNames: true}.Marshal(reply)
	// protojson varies its spacing on purpose.
	var compact bytes.Buffer
	if err != nil || len(encoded) > maxKept || json.Compact(&compact, encoded) != nil {
		return "", true
	}
	return compact.String(), false
}

func (s *grpcSender) close() { _ = s.conn.Close() }
