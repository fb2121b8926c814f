// Command grpc is a gateway that answers gRPC health checks by asking a backend, and is that backend too.
// It speaks the standard health service so that the example needs no generated code.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
)

const retryPolicy = `{"methodConfig": [{"name": [{}], "retryPolicy": {
	"maxAttempts": 3, "initialBackoff": "0.02s", "maxBackoff": "0.1s", "backoffMultiplier": 2,
	"retryableStatusCodes": ["UNAVAILABLE"]}}]}`

type gateway struct {
	healthpb.UnimplementedHealthServer
	backend healthpb.HealthClient
	timeout time.Duration
}

func (g gateway) Check(ctx context.Context, request *healthpb.HealthCheckRequest) (*healthpb.HealthCheckResponse, error) {
	// Passing the trace on lets chaos tie each call to its request.
	ctx = metadata.NewOutgoingContext(ctx, metadata.MD{"traceparent": metadata.ValueFromIncomingContext(ctx, "traceparent")})
	ctx, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	response, err := g.backend.Check(ctx, request)
	if err != nil {
		log.Print(err)
		return &healthpb.HealthCheckResponse{Status: healthpb.HealthCheckResponse_NOT_SERVING}, nil
	}
	return response, nil
}

func main() {
	listen := flag.String("listen", "127.0.0.1:50051", "address to serve on")
	backend := flag.String("backend", "", "address of the backend; without it, be the backend")
	timeout := flag.Duration("timeout", 400*time.Millisecond, "limit on a call to the backend, with its retries")
	flag.Parse()

	var service healthpb.HealthServer = health.NewServer()
	if *backend != "" {
		conn, err := grpc.NewClient(*backend, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultServiceConfig(retryPolicy))
		if err != nil {
			log.Fatal(err)
		}
		service = gateway{backend: healthpb.NewHealthClient(conn), timeout: *timeout}
	}
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	healthpb.RegisterHealthServer(server, service)
	reflection.Register(server)
	log.Fatal(server.Serve(listener))
}
