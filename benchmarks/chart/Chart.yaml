apiVersion: v2
name: fleet
description: The benchmark fleet's namespaces, queues and services, as a team on Helm would template them
version: 0.1.0
