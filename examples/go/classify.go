// Classifies one raw int8 tensor, with nothing but stubs generated from the proto.
//
//	examples/go/build build/go
//	build/go/classify examples/digits/digits.tflite examples/digits/seven.bin
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	pb "ethosu/v1"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/local"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: classify MODEL INPUT")
	}
	model, tensor := must(os.ReadFile(os.Args[1])), must(os.ReadFile(os.Args[2]))
	server := os.Getenv("ETHOSU_SERVER")
	if server == "" {
		server = "unix:/run/ethosu/ethosud.sock"
	}
	connection := must(grpc.Dial(server, grpc.WithTransportCredentials(local.NewCredentials()),
		grpc.WithAuthority("localhost")))
	daemon, ctx := pb.NewEthosuClient(connection), context.Background()

	// The daemon frees the session's networks when this program ends, however it ends.
	session := must(must(daemon.OpenSession(ctx, &pb.OpenSessionRequest{ClientName: "classify"})).Recv())
	network := must(daemon.LoadNetwork(ctx, &pb.LoadNetworkRequest{
		Session: session.Session,
		Source:  &pb.LoadNetworkRequest_Model{Model: model},
	}))
	reply := must(daemon.RunInference(ctx, &pb.RunInferenceRequest{
		Target: &pb.RunInferenceRequest_Network{Network: network.Network},
		Inputs: []*pb.Input{{Source: &pb.Input_Data{Data: tensor}}},
	}))

	scores, best := reply.Outputs[0].Data, 0
	for class, score := range scores {
		if int8(score) > int8(scores[best]) {
			best = class
		}
	}
	fmt.Println("class", best)
}
