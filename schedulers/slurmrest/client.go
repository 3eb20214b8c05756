package slurmrest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"benchctl/internal/textfile"
)

// maxReply is above the list of 200,000 jobs.
const maxReply = 1 << 30

// Slurm's error numbers.
const (
	errUnspecified      = -1
	errAuthentication   = 1007
	errInvalidUser      = 2010
	errUnknownJob       = 2017
	errAlreadyDone      = 2021
	errAccountingPolicy = 2050
	errZeroBytes        = 5005
)

// settingsError is a failure that waiting cannot mend. Nothing has reached the controller.
type settingsError struct{ error }

func (e settingsError) Unwrap() error { return e.error }

func isSettingsError(err error) bool { return errors.As(err, new(settingsError)) }

// dialError is a failure to connect at all.
type dialError struct{ error }

// replyError is a reply that reports errors, whatever its HTTP status.
type replyError struct {
	status  int
	numbers []int
	message string
}

func (e *replyError) Error() string { return "slurmrestd: " + e.message }

func hasNumber(err error, numbers ...int) bool {
	var reply *replyError
	return errors.As(err, &reply) && slices.ContainsFunc(reply.numbers, func(n int) bool { return slices.Contains(numbers, n) })
}

// envelope is part of every reply.
type envelope struct {
	Meta struct {
		Slurm struct{ Cluster string }
	}
	Errors []struct {
		Code        int `json:"error_code"`
		Number      int `json:"error_number"`
		Errno       int
		Error       string
		Description string
	}
}

func (e *envelope) problems() *envelope { return e }

type reply interface{ problems() *envelope }

type client struct {
	base   string
	http   *http.Client
	tokens *tokens
}

func newClient(o Options) (*client, error) {
	address, err := url.Parse(strings.TrimSpace(o.URL))
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	switch {
	case o.URL == "":
		return nil, errors.New("no address; set BENCHCTL_SLURMREST_URL")
	case err != nil || address.User != nil || address.RawQuery != "":
		return nil, errors.New("the address must look like https://HOST:PORT or unix:///PATH, with no password or query")
	case address.Scheme == "unix":
		socket := cmp.Or(address.Path, address.Opaque)
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}
		address = &url.URL{Scheme: "http", Host: "localhost"}
	case address.Scheme == "https":
		transport.Proxy = http.ProxyFromEnvironment
		if transport.TLSClientConfig, err = trusting(o.CAFile); err != nil {
			return nil, err
		}
	case address.Scheme != "http":
		return nil, fmt.Errorf("the address %s must start with https://, http:// or unix://", address)
	case !o.AllowHTTP && !isLoopback(address.Hostname()):
		return nil, fmt.Errorf("the token would travel in the clear to %s; use https, or set BENCHCTL_SLURMREST_ALLOW_HTTP=true", address.Host)
	}
	return &client{
		base: strings.TrimRight(address.String(), "/"),
		// A redirect would carry the token along.
		http:   &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		tokens: &tokens{options: o, optional: strings.HasPrefix(o.URL, "unix:")},
	}, nil
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

func trusting(caFile string) (*tls.Config, error) {
	if caFile == "" {
		return &tls.Config{}, nil
	}
	pem, err := textfile.Read(caFile, 16<<20)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots}, err
}

// call fills in the reply even if it reports errors. It tries again with a new token where the old one may be to blame.
func (c *client) call(ctx context.Context, method, path string, body any, into reply) error {
	var rejected string
	var failure error
	for range 2 {
		token, err := c.tokens.get(ctx, rejected)
		if err != nil || failure != nil && token.text == rejected {
			return cmp.Or(err, failure)
		}
		failure = c.send(ctx, token, method, path, body, into)
		// Slurm 22.05 gives no number for a bad token, so only a harmless request can be repeated on suspicion.
		if !isSettingsError(failure) && (method != http.MethodGet || !hasNumber(failure, errUnspecified, errZeroBytes)) {
			break
		}
		rejected = token.text
	}
	return failure
}

func (c *client) send(ctx context.Context, token token, method, path string, body any, into reply) error {
	var payload bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&payload)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, &payload)
	if err != nil {
		return settingsError{err}
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	if token.text != "" {
		request.Header.Set("X-SLURM-USER-NAME", token.user)
		request.Header.Set("X-SLURM-USER-TOKEN", token.text)
	}
	response, err := c.http.Do(request)
	var text []byte
	if err == nil {
		defer response.Body.Close()
		text, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	}
	if err == nil {
		return readReply(response.StatusCode, token.redact(text), into)
	}
	var lookup *net.DNSError
	final := errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) ||
		errors.Is(err, os.ErrPermission) || errors.As(err, &lookup) && lookup.IsNotFound
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && !final {
		return &dialError{fmt.Errorf("slurmrestd: %w", dial)}
	}
	// The error may quote a malformed reply.
	err = fmt.Errorf("slurmrestd: %s", token.redact([]byte(err.Error())))
	if final {
		return settingsError{err}
	}
	return err
}

func readReply(status int, text []byte, into reply) error {
	*into.problems() = envelope{}
	malformed := json.Unmarshal(text, into)
	failure := &replyError{status: status}
	var messages []string
	for _, e := range into.problems().Errors {
		failure.numbers = append(failure.numbers, cmp.Or(e.Number, e.Code, e.Errno))
		messages = append(messages, strings.Trim(e.Description+": "+e.Error, ": "))
	}
	switch failure.message = strings.Join(messages, "; "); {
	case len(messages) > 0:
	case status/100 == 3:
		failure.message = fmt.Sprintf("HTTP %d: redirects are not followed; set the address that answers", status)
	case status == http.StatusNetworkAuthenticationRequired:
		failure.message = "HTTP 511"
	case status != http.StatusOK || malformed != nil:
		failure.message = fmt.Sprintf("HTTP %d: %.200s", status, strings.Join(strings.Fields(string(text[:min(len(text), 1000)])), " "))
	default:
		return nil
	}
	unauthenticated := status == http.StatusUnauthorized || status == http.StatusNetworkAuthenticationRequired
	if unauthenticated || hasNumber(failure, errAuthentication) {
		return settingsError{fmt.Errorf("the controller does not accept the token: %w", failure)}
	}
	if status/100 == 3 {
		return settingsError{failure}
	}
	return failure
}
