package provider

import (
	"context"
	"time"
)

// trialRoute is that of a profile which has not been saved, with its key given outright.
func (s *Set) trialRoute(p Profile, key string) (Route, error) {
	p.Source = "lathe login"
	p.KeyEnv = ""
	p.KeyFile = ""
	p.KeyCommand = ""
	r, err := s.profileRoute(p)
	r.Key.Value.Value = key
	return r, err
}

// Try finds out whether a profile's model answers to a key.
func (s *Set) Try(ctx context.Context, p Profile, key string) error {
	route, err := s.trialRoute(p, key)
	if err != nil {
		return err
	}
	client, err := s.Open(ctx, route)
	if err != nil {
		return err
	}
	return Ping(ctx, client)
}

// Served lists the models that a profile's server says it has, within a time. It gives none if there is no such server.
func (s *Set) Served(ctx context.Context, p Profile, key string, patience time.Duration) []string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	route, err := s.trialRoute(p, key)
	if err != nil {
		return nil
	}
	client, err := s.endpoint(route)
	if err != nil {
		return nil
	}
	return modelsAt(ctx, client)
}
