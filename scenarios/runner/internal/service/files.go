package service

import (
	"os"
	"path/filepath"
)

// prepareRunDir writes the service's files, and gives them to its user.
func (s *Service) prepareRunDir() error {
	// By a restart the service may have left links there, which root must not follow out of the folder.
	dir, err := os.OpenRoot(s.options.RunDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	for name, text := range s.spec.Files {
		if err := s.writeFile(dir, filepath.Clean(name), text); err != nil {
			return err
		}
	}
	if s.user == nil {
		return nil
	}
	return s.user.Admit(s.options.RunDir)
}

func (s *Service) writeFile(dir *os.Root, name, text string) error {
	if err := dir.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := dir.WriteFile(name, []byte(text), 0o644); err != nil {
		return err
	}
	for ; s.user != nil && name != "."; name = filepath.Dir(name) {
		if err := dir.Lchown(name, s.user.UID, s.user.GID); err != nil {
			return err
		}
	}
	return nil
}
