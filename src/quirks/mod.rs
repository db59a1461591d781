//! Named workarounds for one provider's faults.
