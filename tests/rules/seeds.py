"""Valid objects that use the fields that the rules cover, for tests to change."""

import yaml

POD_SPEC = """
serviceAccountName: runner
nodeSelector: {example.com/pool: gpu}
tolerations:
  - {key: example.com/gpu, operator: Equal, value: present, effect: NoSchedule}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["8"]}]
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 10, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
  podAntiAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
initContainers:
  - {name: fetch, image: "busybox:1.37", volumeMounts: [{name: scratch, mountPath: /scratch}]}
containers:
  - name: kserve-container
    image: registry.example.com/ml/server:1.0
    imagePullPolicy: Always
    args: [--workers, "2"]
    env:
      - {name: MODE, value: fast}
      - {name: TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token}}}
    envFrom: [{configMapRef: {name: settings}}]
    ports: [{name: h2c, containerPort: 9000, protocol: TCP}]
    resources:
      requests: {cpu: 500m, memory: 1Gi, nvidia.com/gpu: "1", hugepages-2Mi: 4Mi}
      limits: {cpu: "2", memory: 2Gi, nvidia.com/gpu: "1", hugepages-2Mi: 4Mi}
    readinessProbe: {httpGet: {path: /ready, port: 9000}, periodSeconds: 5, failureThreshold: 2}
    livenessProbe: {tcpSocket: {port: h2c}, successThreshold: 1}
    volumeMounts:
      - {name: scratch, mountPath: /scratch}
      - {name: models, mountPath: /models, subPath: latest, readOnly: true}
      - {name: keys, mountPath: /keys}
  - {name: metrics, image: "exporter:2", startupProbe: {exec: {command: [ready]}}}
volumes:
  - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
  - {name: models, persistentVolumeClaim: {claimName: models, readOnly: true}}
  - {name: keys, secret: {secretName: keys}}
"""

# Fields that fewer pods have.
RARE_POD_SPEC = """
dnsPolicy: None
dnsConfig: {nameservers: [10.0.0.2], searches: [ml.local], options: [{name: ndots, value: "2"}]}
hostAliases: [{ip: 10.0.0.1, hostnames: [db.local]}]
securityContext: {runAsUser: 1000, supplementalGroups: [4], seccompProfile: {type: RuntimeDefault}}
containers:
  - name: server
    image: registry.example.com/ml/server:1.0
    env:
      - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
      - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
    envFrom: [{prefix: HUB_, secretRef: {name: hub}}]
    livenessProbe: {httpGet: {port: 80, scheme: HTTP, httpHeaders: [{name: Accept, value: text}]}}
volumes:
  - {name: settings, configMap: {name: settings, defaultMode: 256, items: [{key: a, path: a, mode: 420}]}}
  - {name: host, hostPath: {path: /data, type: Directory}}
  - {name: bucket, csi: {driver: s3.example.com}}
  - name: cache
    ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  - name: own
    projected: {sources: [downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}]}
"""

KUBERNETES = """
Pod: {apiVersion: v1, metadata: {name: web, labels: {app: web}, annotations: {example.com/note: text}}}
Deployment:
  apiVersion: apps/v1
  metadata: {name: web}
  spec:
    selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "nginx:1"}]}}
Job:
  apiVersion: batch/v1
  metadata: {name: train}
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: train, image: "train:1"}]}}}
ConfigMap: {apiVersion: v1, metadata: {name: settings, labels: {app: web}}, data: {mode: fast}}
Namespace: {apiVersion: v1, metadata: {name: team}}
"""

KUEUE = """
ClusterQueue:
  spec:
    cohortName: research
    namespaceSelector:
      matchLabels: {team: ml}
      matchExpressions: [{key: stage, operator: In, values: [prod]}]
    queueingStrategy: BestEffortFIFO
    stopPolicy: None
    preemption:
      reclaimWithinCohort: Any
      withinClusterQueue: LowerPriority
      borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 100}
    flavorFungibility:
      {whenCanBorrow: TryNextFlavor, whenCanPreempt: TryNextFlavor, preference: BorrowingOverPreemption}
    fairSharing: {weight: 2}
    admissionChecksStrategy: {admissionChecks: [{name: provision, onFlavors: [a100]}]}
    resourceGroups:
      - coveredResources: [cpu, nvidia.com/gpu]
        flavors:
          - name: a100
            resources:
              - {name: cpu, nominalQuota: "64", borrowingLimit: "16"}
              - {name: nvidia.com/gpu, nominalQuota: 8, lendingLimit: 4}
      - coveredResources: [example.com/licence]
        flavors: [{name: licences, resources: [{name: example.com/licence, nominalQuota: 5}]}]
Cohort:
  spec:
    parentName: company
    fairSharing: {weight: 500m}
    resourceGroups:
      - coveredResources: [cpu]
        flavors: [{name: a100, resources: [{name: cpu, nominalQuota: 4, borrowingLimit: 2, lendingLimit: 8}]}]
ResourceFlavor:
  spec:
    nodeLabels: {pool: a100}
    nodeTaints: [{key: reserved, value: ml, effect: NoSchedule}]
    tolerations:
      - {key: example.com/gpu, operator: Exists, effect: NoSchedule}
      - {key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 60}
    topologyName: racks
Topology: {spec: {levels: [{nodeLabel: example.com/rack}, {nodeLabel: kubernetes.io/hostname}]}}
LocalQueue: {spec: {clusterQueue: research, stopPolicy: Hold, fairSharing: {weight: 1}}}
WorkloadPriorityClass: {value: 100, description: Urgent}
AdmissionCheck:
  spec:
    controllerName: kueue.x-k8s.io/provisioning-request
    parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: gpus}
ProvisioningRequestConfig:
  spec:
    provisioningClassName: queued.example.com
    managedResources: [nvidia.com/gpu]
    parameters: {zone: a}
    podSetUpdates: {nodeSelector: [{key: own, valueFromProvisioningClassDetail: Request}]}
"""


def kubernetes():
    """By kind."""
    objects = {kind: {"kind": kind, **body} for kind, body in yaml.safe_load(KUBERNETES).items()}
    objects["Pod"]["spec"] = yaml.safe_load(POD_SPEC)
    return objects


def rare():
    """By kind: Kubernetes' objects with fields that fewer of them have."""
    objects = kubernetes()
    objects["Pod"]["spec"] = yaml.safe_load(RARE_POD_SPEC)
    objects["Job"]["spec"] |= {"parallelism": 4, "completions": 4, "completionMode": "Indexed", "backoffLimit": 1}
    return {kind: objects[kind] for kind in ("Pod", "Job")}


def kueue(api="v1beta2"):
    """By kind. In v1beta1 they have only what Kueue 0.14 knows."""
    head = {"apiVersion": f"kueue.x-k8s.io/{api}"}
    objects = {
        kind: {**head, "kind": kind, "metadata": {"name": "seed"}, **body}
        for kind, body in yaml.safe_load(KUEUE).items()
    }
    if api == "v1beta1":
        spec = objects["ClusterQueue"]["spec"]
        spec["cohort"] = spec.pop("cohortName")
        del spec["flavorFungibility"]["preference"]
    return objects


def service(predictor=None, mode="Knative"):
    """By default its predictor has the fields of the pod above."""
    return {
        "apiVersion": "serving.kserve.io/v1beta1",
        "kind": "InferenceService",
        "metadata": {"name": "seed", "namespace": "ml", "annotations": {"serving.kserve.io/deploymentMode": mode}},
        "spec": {"predictor": yaml.safe_load(POD_SPEC) if predictor is None else predictor},
    }
