# A CRD with each feature of structural schemas that upstream's CRDs leave out.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1beta1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations:
            - {rule: "self.metadata.name != 'reserved'", message: the name is reserved}
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 12}}}
            status: {type: object, required: [phase], properties: {phase: {type: string, enum: [Ready]}}}
            spec:
              type: object
              required: [size, mode]
              x-kubernetes-validations:
                - {rule: self.size <= self.max, messageExpression: "'size is above ' + 'max'", fieldPath: .size}
                - {rule: self.mode == oldSelf.mode, message: mode is immutable}
                - {rule: "!has(self.__namespace__) || self.__namespace__ != 'kube-system'"}
                - {rule: "!has(self.x__dash__ray) || self.x__dash__ray"}
                - {rule: "!has(self.maybe) || self.maybe != 'no'"}
                - {rule: "!has(self.needs) || self.port != 0"}
              properties:
                size: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true}
                count: {type: integer, format: int32}
                max: {type: integer, default: 10}
                mode: {type: string, enum: [Fast, Slow], default: Slow}
                namespace: {type: string}
                x-ray: {type: boolean}
                needs: {type: boolean}
                ratio: {type: number, maximum: 4, x-kubernetes-validations: [{rule: self * 2.0 >= 1.0}]}
                port: {x-kubernetes-int-or-string: true}
                maybe: {type: string, nullable: true}
                word: {type: string, pattern: '^(?i)[[:alpha:]]\pL*$'}
                digits: {type: string, pattern: '^\d+$'}
                labels: {type: object, maxProperties: 2, additionalProperties: {type: string}}
                open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {shut: {type: object}}}
                bag: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}}
                child: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
                either:
                  type: object
                  properties: {a: {type: string}, b: {type: string}}
                  oneOf: [{required: [a]}, {required: [b]}]
                memory:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations:
                    - {rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))"}
                steps:
                  type: array
                  maxItems: 5
                  items: {type: integer}
                  x-kubernetes-validations:
                    - {rule: self.isSorted() && self.sum() < 10}
                    - {rule: "!sets.intersects(self, [7])"}
                once:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations:
                    - {rule: "oldSelf.hasValue() || self.lowerAscii().find('[a-z]+') == 'new'", optionalOldSelf: true}
                at: {type: string, format: date-time, x-kubernetes-validations: [{rule: "self > timestamp('2020-01-01T00:00:00Z')"}]}
                every: {type: string, format: duration, x-kubernetes-validations: [{rule: "self < duration('2h')"}]}
                day: {type: string, format: date}
                data: {type: string, format: byte}
                ip: {type: string, format: ipv4}
                range: {type: string, format: cidr}
                id: {type: string, format: uuid}
                link: {type: string, format: uri}
                host: {type: string, format: hostname}
