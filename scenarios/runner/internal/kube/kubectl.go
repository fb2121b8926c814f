// Package kube finds and deletes pods through kubectl, which brings the user's contexts and login plugins with it.
package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/chaos/chaos/scenarios"
)

// patience is kept by a context, because --request-timeout makes kubectl ignore the pod's service account.
const patience = 30 * time.Second

const serviceAccountToken = "/var/run/secrets/kubernetes.io/serviceaccount/token"

func kubectl(ctx context.Context, cluster scenarios.Cluster, args ...string) ([]byte, error) {
	flags, err := clusterFlags(cluster, inCluster())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("the cluster gave no answer in %v", patience))
	defer cancel()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "kubectl", append(flags, args...)...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second // a login plugin may outlive kubectl and hold its pipes
	output, err := cmd.Output()
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case stderr.Len() > 0:
		// Its last line is the reason; those before it log each attempt.
		text := strings.TrimSpace(stderr.String())
		err = errors.New(text[strings.LastIndex(text, "\n")+1:])
	}
	return nil, fmt.Errorf("kubectl %s pods: %w", args[0], err)
}

// clusterFlags never leaves the choice to kubectl's current context, which may be production.
func clusterFlags(cluster scenarios.Cluster, inCluster bool) ([]string, error) {
	var flags []string
	switch {
	case cluster.Context != "":
		flags = append(flags, "--context="+cluster.Context)
	case inCluster:
		// A CI job's pod may carry a kubeconfig for some other cluster.
		flags = append(flags, "--kubeconfig="+os.DevNull)
	default:
		return nil, errors.New("outside a cluster, name the cluster with context: NAME (`kubectl config get-contexts` lists them); the current context is never assumed")
	}
	if cluster.Namespace != "" {
		flags = append(flags, "--namespace="+cluster.Namespace)
	}
	return flags, nil
}

// inCluster is the test by which kubectl decides that it can use the pod's service account.
func inCluster() bool {
	_, err := os.Stat(serviceAccountToken)
	return err == nil && os.Getenv("KUBERNETES_SERVICE_HOST") != "" && os.Getenv("KUBERNETES_SERVICE_PORT") != ""
}
