package peers

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/chaos/chaos/faultproxy"
)

type echoService struct {
	testpb.UnimplementedTestServiceServer
}

func (echoService) UnaryCall(ctx context.Context, request *testpb.SimpleRequest) (*testpb.SimpleResponse, error) {
	if want := request.GetResponseStatus(); want != nil {
		return nil, status.Error(codes.Code(want.GetCode()), want.GetMessage())
	}
	echo := metadata.MD{"echo-bin": metadata.ValueFromIncomingContext(ctx, "echo-bin")}
	return &testpb.SimpleResponse{Payload: request.GetPayload()}, errors.Join(grpc.SetHeader(ctx, echo), grpc.SetTrailer(ctx, echo))
}

func (echoService) FullDuplexCall(stream testpb.TestService_FullDuplexCallServer) error {
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return status.Error(codes.OutOfRange, "that was all")
		} else if err != nil {
			return err
		}
		if err := stream.Send(&testpb.StreamingOutputCallResponse{Payload: request.GetPayload()}); err != nil {
			return err
		}
	}
}

func serveEcho(t *testing.T, options ...grpc.ServerOption) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer(options...)
	testpb.RegisterTestServiceServer(server, echoService{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestGRPCInTheClear(t *testing.T) {
	t.Parallel()
	testGRPC(t, start(t, faultproxy.Config{Upstream: "h2c://" + serveEcho(t)}), insecure.NewCredentials())
}

func TestGRPCOverTLS(t *testing.T) {
	t.Parallel()
	authority, err := faultproxy.NewAuthority()
	must(t, err)
	certificate, err := authority.Issue("127.0.0.1")
	must(t, err)
	addr := serveEcho(t, grpc.Creds(credentials.NewServerTLSFromCert(&certificate)))
	proxy := start(t, faultproxy.Config{Upstream: "https://" + addr, TLS: &faultproxy.TLS{}, Authority: authority})
	testGRPC(t, proxy, credentials.NewTLS(&tls.Config{RootCAs: authority.Pool()}))
}

func wantStatus(t *testing.T, err error, code codes.Code, message string) {
	t.Helper()
	if got := status.Convert(err); got.Code() != code || message != "" && got.Message() != message {
		t.Errorf("got %v, want %v %q", err, code, message)
	}
}

func pingPong(t *testing.T, stream testpb.TestService_FullDuplexCallClient, body []byte) {
	t.Helper()
	must(t, stream.Send(&testpb.StreamingOutputCallRequest{Payload: &testpb.Payload{Body: body}}))
	response, err := stream.Recv()
	must(t, err)
	if !bytes.Equal(response.GetPayload().GetBody(), body) {
		t.Fatalf("a message of %d bytes came back altered", len(body))
	}
}

func testGRPC(t *testing.T, proxy *faultproxy.Proxy, transport credentials.TransportCredentials) {
	conn, err := grpc.NewClient(proxy.Addr(), grpc.WithTransportCredentials(transport))
	must(t, err)
	defer conn.Close()
	client := testpb.NewTestServiceClient(conn)
	const awkward = "50% done, déjà vu"

	t.Run("messages, headers and trailers pass", func(t *testing.T) {
		var header, trailer metadata.MD
		body, values := noise(1_000_000), []string{"\x00\xff", "second"}
		response, err := client.UnaryCall(metadata.NewOutgoingContext(patient(t), metadata.MD{"echo-bin": values}),
			&testpb.SimpleRequest{Payload: &testpb.Payload{Body: body}}, grpc.Header(&header), grpc.Trailer(&trailer))
		must(t, err)
		if !bytes.Equal(response.GetPayload().GetBody(), body) || !slices.Equal(header["echo-bin"], values) || !slices.Equal(trailer["echo-bin"], values) {
			t.Errorf("got %d bytes, header %q, trailer %q", len(response.GetPayload().GetBody()), header, trailer)
		}
	})

	t.Run("the server's own error passes", func(t *testing.T) {
		_, err := client.UnaryCall(patient(t), &testpb.SimpleRequest{ResponseStatus: &testpb.EchoStatus{Code: int32(codes.NotFound), Message: awkward}})
		wantStatus(t, err, codes.NotFound, awkward)
	})

	t.Run("a stream runs both ways under changing faults", func(t *testing.T) {
		churn(t, proxy)
		stream, err := client.FullDuplexCall(patient(t))
		must(t, err)
		for i := range 30 {
			pingPong(t, stream, noise(i*5000))
		}
		must(t, stream.CloseSend())
		_, err = stream.Recv()
		wantStatus(t, err, codes.OutOfRange, "that was all")
	})

	t.Run("an injected status ends a new stream", func(t *testing.T) {
		inject(t, proxy, faultproxy.Fault{Error: &faultproxy.Reply{GRPC: "unavailable"}})
		stream, err := client.FullDuplexCall(patient(t))
		must(t, err)
		_, err = stream.Recv()
		wantStatus(t, err, codes.Unavailable, "")
	})

	for name, c := range map[string]struct {
		fault   faultproxy.Fault
		code    codes.Code
		message string
	}{
		"a status":      {faultproxy.Fault{Error: &faultproxy.Reply{GRPC: "resource_exhausted", Body: awkward}}, codes.ResourceExhausted, awkward},
		"a late status": {faultproxy.Fault{Error: &faultproxy.Reply{GRPC: "aborted"}, At: faultproxy.AtResponse}, codes.Aborted, ""},
		"an HTTP 503":   {faultproxy.Fault{Error: &faultproxy.Reply{Status: 503}}, codes.Unavailable, ""},
		"a hang":        {faultproxy.Fault{Hang: true}, codes.DeadlineExceeded, ""},
		"a reset":       {faultproxy.Fault{Drop: faultproxy.Reset}, codes.Internal, ""},
	} {
		t.Run(name+" hits one method and spares a stream on the same connection", func(t *testing.T) {
			stream, err := client.FullDuplexCall(patient(t))
			must(t, err)
			pingPong(t, stream, []byte("before"))
			c.fault.Match = &faultproxy.Match{Path: "*/UnaryCall"}
			inject(t, proxy, c.fault)
			ctx := patient(t)
			if c.fault.Hang {
				ctx = within(t, brief)
			}
			_, err = client.UnaryCall(ctx, &testpb.SimpleRequest{})
			wantStatus(t, err, c.code, c.message)
			pingPong(t, stream, []byte("after"))
		})
	}
}
