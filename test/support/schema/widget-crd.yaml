# A CRD that uses the schema features and CEL functions that the pinned ones use rarely or never.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { plural: widgets, kind: Widget }
  versions:
    - { name: v1alpha1, served: false, storage: false, schema: { openAPIV3Schema: { type: object } } }
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          description: A thing to test with.
          required: [spec]
          properties:
            metadata: { type: object, properties: { name: { type: string, maxLength: 20 } } }
            status: { type: object, properties: { phase: { type: string, enum: [Ready] } } }
            spec:
              type: object
              required: [size, mode]
              x-kubernetes-validations:
                - { rule: self.size <= self.max__dash__size, message: size must not exceed max-size }
                - { rule: "!has(self.__namespace__) || self.__namespace__ != 'Other'" }
                - { rule: self.mode == oldSelf.mode }
              properties:
                size: { type: integer, format: int32, minimum: 1 }
                max-size: { type: integer, default: 10 }
                mode: { type: string, enum: [fast, safe], default: safe }
                namespace: { type: string }
                ratio:
                  {
                    type: number,
                    minimum: 0,
                    exclusiveMinimum: true,
                    x-kubernetes-validations: [{ rule: self * 2.0 < 9.0 }],
                  }
                step: { type: integer, multipleOf: 5 }
                code: { type: string, pattern: '(?i)^[[:alpha:]]+\z' }
                comment: { type: string, nullable: true, minLength: 2, maxLength: 5 }
                port:
                  {
                    x-kubernetes-int-or-string: true,
                    x-kubernetes-validations: [{ rule: "type(self) == int ? self > 0 : self != ''" }],
                  }
                timeout:
                  {
                    type: string,
                    format: duration,
                    x-kubernetes-validations: [{ rule: self.getMilliseconds() >= 1000 }],
                  }
                since: { type: string, format: date-time }
                range: { type: string, format: cidr }
                id: { type: string, format: uuid }
                blob: { type: string, format: byte }
                address:
                  {
                    type: string,
                    maxLength: 64,
                    x-kubernetes-validations: [{ rule: isIP(self) && ip(self).family() == 4 }],
                  }
                link:
                  {
                    type: string,
                    maxLength: 99,
                    x-kubernetes-validations: [{ rule: "isURL(self) && url(self).getScheme() == 'https'" }],
                  }
                memory:
                  {
                    type: string,
                    maxLength: 20,
                    x-kubernetes-validations:
                      [{ rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))" }],
                  }
                pair:
                  {
                    type: string,
                    maxLength: 20,
                    x-kubernetes-validations:
                      [{ rule: "self.split('=', 2).size() == 2 && self.split('=', 2)[1] != 'b'" }],
                  }
                owner:
                  {
                    type: object,
                    properties: { team: { type: string } },
                    x-kubernetes-validations: [{ rule: "self.?team.orValue('ops') != ''" }],
                  }
                shares:
                  {
                    type: array,
                    maxItems: 4,
                    items: { type: integer },
                    x-kubernetes-validations: [{ rule: self.sum() == 100 && self.isSorted() }],
                  }
                tags:
                  {
                    type: array,
                    maxItems: 5,
                    x-kubernetes-list-type: set,
                    items: { type: string, maxLength: 9 },
                    x-kubernetes-validations: [{ rule: "sets.contains(self, ['a'])" }],
                  }
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, slot]
                  items:
                    {
                      type: object,
                      required: [name],
                      properties: { name: { type: string }, slot: { type: integer, default: 1 } },
                    }
                limits: { type: object, maxProperties: 2, additionalProperties: { type: integer } }
                source:
                  type: object
                  properties: { git: { type: string }, image: { type: string }, depth: { type: integer } }
                  oneOf: [{ required: [git] }, { required: [image] }]
                  not: { required: [image, depth] }
                marker: { type: object }
                extra:
                  {
                    type: object,
                    x-kubernetes-preserve-unknown-fields: true,
                    properties: { known: { type: object, properties: { level: { type: integer } } } },
                  }
                template:
                  { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
