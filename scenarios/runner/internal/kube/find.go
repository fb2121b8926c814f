package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios"
)

// Pod is a pod that has neither finished nor begun to terminate.
type Pod struct {
	Name string
	// IP is empty until the pod has been given one.
	IP    string
	Ready bool
}

// Find lists the pods that the selector matches, in order of name. It is an error if there are none.
func Find(ctx context.Context, cluster scenarios.Cluster) ([]Pod, error) {
	if strings.TrimSpace(cluster.Selector) == "" {
		return nil, errors.New("an empty selector would match every pod; give a label, such as app=shop")
	}
	output, err := kubectl(ctx, cluster, "get", "pods", "--selector="+cluster.Selector, "--output=json")
	if err != nil {
		return nil, err
	}
	pods, err := livePods(output)
	if err == nil && len(pods) == 0 {
		err = fmt.Errorf("no live pod matches %s", describe(cluster))
	}
	return pods, err
}

type condition struct{ Type, Status string }

func livePods(podList []byte) ([]Pod, error) {
	var list struct {
		Items []struct {
			Metadata struct{ Name, DeletionTimestamp string }
			Status   struct {
				Phase, PodIP string
				Conditions   []condition
			}
		}
	}
	if err := json.Unmarshal(podList, &list); err != nil {
		return nil, fmt.Errorf("reading kubectl's list of pods: %w", err)
	}
	var pods []Pod
	for _, item := range list.Items {
		// A pod that is terminating stays Ready for a while, and must not count towards min_ready.
		if item.Metadata.DeletionTimestamp != "" || item.Status.Phase == "Succeeded" || item.Status.Phase == "Failed" {
			continue
		}
		ready := slices.Contains(item.Status.Conditions, condition{"Ready", "True"})
		pods = append(pods, Pod{Name: item.Metadata.Name, IP: item.Status.PodIP, Ready: ready})
	}
	slices.SortFunc(pods, func(a, b Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods, nil
}

func describe(cluster scenarios.Cluster) string {
	text := cluster.Selector
	if cluster.Namespace != "" {
		text += " in namespace " + cluster.Namespace
	}
	if cluster.Context != "" {
		text += " (context " + cluster.Context + ")"
	}
	return text
}
