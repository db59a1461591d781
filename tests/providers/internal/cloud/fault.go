package cloud

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"google.golang.org/grpc/codes"

	"trestle/providers/internal/model"
)

const faultsFile = "faults.json"

// Fault is one rule of the faults file. README.md explains the fields.
type Fault struct {
	On    string       `json:"on"`
	Type  string       `json:"type"`
	Name  string       `json:"name"`
	Where model.Object `json:"where"`

	Print       string       `json:"print"`
	Flood       int          `json:"flood"`
	LineLength  int          `json:"line_length"`
	Panic       string       `json:"panic"`
	Exit        *int         `json:"exit"`
	Status      codes.Code   `json:"status"`
	Error       string       `json:"error"`
	Sleep       float64      `json:"sleep"`
	IgnoreStop  bool         `json:"ignore_stop"`
	Partial     string       `json:"partial"`
	Skip        []string     `json:"skip"`
	Warning     string       `json:"warning"`
	Detail      string       `json:"detail"`
	Attribute   []any        `json:"attribute"`
	Set         model.Object `json:"set"`
	SetIdentity model.Object `json:"set_identity"`
	NullState   bool         `json:"null_state"`
}

// FindFault returns the first rule that matches a call, or one with no effects.
func FindFault(op, typeName, name string, subject model.Object) Fault {
	data, err := readFaults()
	if err != nil {
		return Fault{}
	}
	var faults []Fault
	if err := model.ParseJSON(data, &faults); err != nil {
		panic(faultsFile + ": " + err.Error())
	}
	for _, fault := range faults {
		matches := fault.On == op && (fault.Type == "" || fault.Type == typeName) && (fault.Name == "" || fault.Name == name)
		for attribute, value := range fault.Where {
			matches = matches && fmt.Sprint(subject[attribute]) == fmt.Sprint(value)
		}
		if matches {
			return fault
		}
	}
	return Fault{}
}

func readFaults() ([]byte, error) {
	file, err := Path(faultsFile)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(file)
}

// Wait carries out the rule's sleep, and fails if ctx ends it.
func (f Fault) Wait(ctx context.Context) error {
	if f.IgnoreStop {
		ctx = context.WithoutCancel(ctx)
	}
	for start := time.Now(); time.Since(start).Seconds() < f.Sleep; time.Sleep(20 * time.Millisecond) {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return errors.New("timed out")
		} else if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if _, err := readFaults(); err != nil {
			break
		}
	}
	return nil
}

type faultKey struct{}

// WithFault hands a call's rule to the code that writes its object.
func WithFault(ctx context.Context, fault Fault) context.Context {
	return context.WithValue(ctx, faultKey{}, fault)
}

func faultOf(ctx context.Context) Fault {
	fault, _ := ctx.Value(faultKey{}).(Fault)
	return fault
}
