package traffic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/chaos/chaos/scenarios"
)

// describeMethod finds a method's message types in the protoset, or else by asking the server.
func describeMethod(ctx context.Context, conn *grpc.ClientConn, spec scenarios.GRPC) (protoreflect.MethodDescriptor, *dynamicpb.Types, error) {
	service, name, _ := strings.Cut(strings.TrimPrefix(spec.Method, "/"), "/")
	var set *descriptorpb.FileDescriptorSet
	var err error
	if spec.Protoset != "" {
		set, err = readProtoset(spec.Protoset)
	} else {
		set, err = askServer(ctx, conn, service)
		if err != nil {
			err = fmt.Errorf("asking the server about %s: %w; turn on server reflection, or give `protoset`", service, err)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	files, err := protodesc.NewFiles(set)
	if err != nil {
		return nil, nil, fmt.Errorf("the description of %s is not whole (protoc needs --include_imports): %w", service, err)
	}
	found, _ := files.FindDescriptorByName(protoreflect.FullName(service + "." + name))
	method, ok := found.(protoreflect.MethodDescriptor)
	switch {
	case !ok:
		return nil, nil, fmt.Errorf("there is no method %s", spec.Method)
	case method.IsStreamingClient() || method.IsStreamingServer():
		return nil, nil, fmt.Errorf("%s streams, and grpc traffic is unary; use `command` traffic", spec.Method)
	}
	return method, dynamicpb.NewTypes(files), nil
}

func readProtoset(path string) (*descriptorpb.FileDescriptorSet, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	set := &descriptorpb.FileDescriptorSet{}
	if err := proto.Unmarshal(data, set); err != nil {
		return nil, fmt.Errorf("%s is no descriptor set; make one with protoc --include_imports --descriptor_set_out: %w", path, err)
	}
	return set, nil
}

// askServer speaks both versions of reflection, which differ only in their name.
func askServer(ctx context.Context, conn *grpc.ClientConn, service string) (*descriptorpb.FileDescriptorSet, error) {
	set, err := reflectFiles(ctx, conn, "v1", service)
	if status.Code(err) == codes.Unimplemented {
		return reflectFiles(ctx, conn, "v1alpha", service)
	}
	return set, err
}

func reflectFiles(ctx context.Context, conn *grpc.ClientConn, version, service string) (*descriptorpb.FileDescriptorSet, error) {
	stream, err := conn.NewStream(ctx, &reflection.ServerReflection_ServiceDesc.Streams[0], "/grpc.reflection."+version+".ServerReflection/ServerReflectionInfo")
	if err != nil {
		return nil, err
	}
	set := &descriptorpb.FileDescriptorSet{}
	have := map[string]bool{}
	ask := func(question *reflection.ServerReflectionRequest) error {
		files, err := exchange(stream, question)
		for _, file := range files {
			if !have[file.GetName()] {
				have[file.GetName()], set.File = true, append(set.File, file)
			}
		}
		return err
	}
	err = ask(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service}})
	// A server need not send a file's imports with it.
	for i := 0; i < len(set.File); i++ {
		for _, imported := range set.File[i].GetDependency() {
			if err == nil && !have[imported] {
				err = ask(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: imported}})
			}
		}
	}
	return set, err
}

func exchange(stream grpc.ClientStream, question *reflection.ServerReflectionRequest) (files []*descriptorpb.FileDescriptorProto, err error) {
	// EOF means that the server has ended the stream, and RecvMsg tells why.
	if err := stream.SendMsg(question); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var answer reflection.ServerReflectionResponse
	if err := stream.RecvMsg(&answer); err != nil {
		return nil, err
	}
	if refusal := answer.GetErrorResponse(); refusal != nil {
		return nil, errors.New(refusal.GetErrorMessage())
	}
	for _, encoded := range answer.GetFileDescriptorResponse().GetFileDescriptorProto() {
		file := &descriptorpb.FileDescriptorProto{}
		if err := proto.Unmarshal(encoded, file); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
