// Package cloud stores the providers' objects in a folder, and reads the fault rules from it.
package cloud

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"trestle/providers/internal/model"
)

const storeVariable = "TEST_PROVIDER_STORE"

// Path locates a file of the store.
func Path(parts ...string) (string, error) {
	root := os.Getenv(storeVariable)
	if root == "" {
		return "", errors.New(storeVariable + " is not set")
	}
	return filepath.Join(root, filepath.Join(parts...)), nil
}

// folder holds the objects of one kind.
type folder string

func (f folder) file(name string) (string, error) {
	return Path("objects", string(f), url.PathEscape(name)+".json")
}

// load returns nil for an object that does not exist.
func (f folder) load(name string) (model.Object, error) {
	file, err := f.file(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var object model.Object
	if err := model.ParseJSON(data, &object); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return object, nil
}

// save writes an object in one step: publish is os.Rename to overwrite, or os.Link not to.
func (f folder) save(name string, object model.Object, publish func(from, to string) error) error {
	file, err := f.file(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(model.Must(Path()), ".draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(object), draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), file)
}

func (f folder) remove(name string) error {
	file, err := f.file(name)
	if err != nil {
		return err
	}
	return os.RemoveAll(file)
}

func (f folder) names() ([]string, error) {
	directory, err := Path("objects", string(f))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(directory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, model.Must(url.PathUnescape(strings.TrimSuffix(entry.Name(), ".json"))))
	}
	return names, nil
}
