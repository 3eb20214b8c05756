// Package wire holds what the host and the SDK must agree on: the handshake, and how values cross.
package wire

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"benchctl/plugins/protocol"
	"benchctl/schedulers"
)

// Version is the protocol's, as in the package name in plugin.proto.
const Version = 1

// MaxMessage is room for two million measurements.
const MaxMessage = 256 << 20

// Name is the one entry of go-plugin's plugin set.
const Name = "benchctl"

// HostVariable holds benchctl's pid, which is not the parent's if a script stands between them.
const HostVariable = "PLUGIN_HOST_PID"

// Handshake only keeps a plugin from being run by mistake; it is no secret.
var Handshake = plugin.HandshakeConfig{ProtocolVersion: Version, MagicCookieKey: "BENCHCTL_PLUGIN", MagicCookieValue: "benchctl"}

// Service joins the protocol to go-plugin. The host leaves Methods nil.
type Service struct {
	plugin.NetRPCUnsupportedPlugin
	Methods protocol.PluginServer
}

// GRPCServer implements plugin.GRPCPlugin.
func (s Service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	protocol.RegisterPluginServer(server, s.Methods)
	return nil
}

// GRPCClient implements plugin.GRPCPlugin.
func (Service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return protocol.NewPluginClient(conn), nil
}

// valid mends text that quotes a program or a log, as protobuf takes only UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// FromError keeps an error's message and kind.
func FromError(err error) error {
	if err == nil {
		return nil
	}
	detailed, problem := status.New(codes.Unknown, valid(err.Error())).WithDetails(&protocol.Failure{
		Refused: errors.Is(err, schedulers.ErrRefused), NotExclusive: errors.Is(err, schedulers.ErrNotExclusive),
		Busy: errors.Is(err, schedulers.ErrBusy), Broken: errors.Is(err, schedulers.ErrBroken),
		Unsupported: errors.Is(err, errors.ErrUnsupported),
	})
	if problem != nil {
		return problem
	}
	return detailed.Err()
}

// ToError undoes FromError.
func ToError(err error) error {
	if err == nil {
		return nil
	}
	s := status.Convert(err)
	e := &remoteError{message: s.Message()}
	if s.Code() == codes.Unimplemented {
		e.failure = &protocol.Failure{Unsupported: true}
	}
	for _, detail := range s.Details() {
		if failure, ok := detail.(*protocol.Failure); ok {
			e.failure = failure
		}
	}
	return e
}

type remoteError struct {
	message string
	failure *protocol.Failure
}

func (e *remoteError) Error() string { return e.message }

func (e *remoteError) Is(target error) bool {
	switch target {
	case schedulers.ErrRefused:
		return e.failure.GetRefused()
	case schedulers.ErrNotExclusive:
		return e.failure.GetNotExclusive()
	case schedulers.ErrBusy:
		return e.failure.GetBusy()
	case schedulers.ErrBroken:
		return e.failure.GetBroken()
	case errors.ErrUnsupported:
		return e.failure.GetUnsupported()
	}
	return false
}
