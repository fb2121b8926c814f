package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

var (
	careful  = &http.Client{Timeout: timeout}
	careless = &http.Client{Transport: &http.Transport{ResponseHeaderTimeout: timeout}}
)

var errRejected = errors.New("the call was rejected")

func (s shop) charge(ctx context.Context, order string) (string, error) {
	receipt, err := s.post(ctx, s.payments, order)
	if err != nil && !errors.Is(err, errRejected) {
		time.Sleep(50 * time.Millisecond)
		return s.post(ctx, s.payments, order)
	}
	return receipt, nil
}

func (s shop) sendMail(order string) {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		_, err := s.post(context.Background(), s.mail, order)
		if err == nil || !s.mended {
			return
		}
		if errors.Is(err, errRejected) {
			pause = time.Second
		}
		time.Sleep(pause)
	}
}

func (s shop) post(ctx context.Context, url, order string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("order="+order))
	if err != nil {
		return "", err
	}
	if !s.mended {
		return postCarelessly(request)
	}
	request.Header.Set("Idempotency-Key", order)
	response, err := careful.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		return "", errors.New(response.Status)
	case response.StatusCode != http.StatusOK:
		return "", errRejected
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// postCarelessly sends no key, leaves the body of an error open, waits for a body for ever and takes part of one for all.
func postCarelessly(request *http.Request) (string, error) {
	response, err := careless.Do(request.WithContext(context.Background()))
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body), nil
}
