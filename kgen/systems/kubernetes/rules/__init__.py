"""What the API server and the kubelet refuse, in any object and any pod."""
