"""`kgen schemas pull`: CRDs from files, a cluster or upstream's releases, to a folder of strict schemas."""
