# Written by kgen. Edit kgen.yaml and run `kgen render`; changes made here are lost.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- clusterqueue_batch.yaml
- clusterqueue_power.yaml
- clusterqueue_research-gpus.yaml
- clusterqueue_vision-gpus.yaml
- localqueue_research_batch.yaml
- localqueue_research_power.yaml
- localqueue_research_research-gpus.yaml
- localqueue_vision_vision-gpus.yaml
- resourceflavor_a100.yaml
- resourceflavor_cpu.yaml
- resourceflavor_power.yaml
- topology_a100.yaml
- workloadpriorityclass_deadline.yaml
