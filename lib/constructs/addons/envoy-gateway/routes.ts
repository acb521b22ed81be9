import type { Construct } from 'constructs';
import {
  HttpRoute,
  HttpRouteSpecRulesFiltersRequestRedirectScheme as Scheme,
  HttpRouteSpecRulesFiltersRequestRedirectStatusCode as StatusCode,
  HttpRouteSpecRulesFiltersType as FilterType,
  HttpRouteSpecRulesMatchesPathType as PathType,
  type HttpRouteSpecRules,
} from '../../../../imports/gateway.networking.k8s.io/httproute';
import { GATEWAY_API } from '../../../model/kubernetes/ref';
import type { Backend } from '../../core/handles';

// Every default of the API server is spelled out. Inside lists, engines would report them as drift for ever.

export interface Listener {
  readonly name: string;
  readonly namespace: string;
  readonly sectionName: 'http' | 'https';
}

interface RouteProps {
  readonly name: string;
  readonly namespace: string;
  readonly listener: Listener;
  readonly hostnames?: string[];
  readonly path?: string;
}

function addRoute(scope: Construct, props: RouteProps, rule: HttpRouteSpecRules): void {
  const { name, namespace, listener, hostnames, path = '/' } = props;
  const parentRefs = [{ group: GATEWAY_API, kind: 'Gateway', ...listener }];
  const rules = [{ matches: [{ path: { type: PathType.PATH_PREFIX, value: path } }], ...rule }];
  new HttpRoute(scope, 'Route', { metadata: { name, namespace }, spec: { parentRefs, hostnames, rules } });
}

export function addBackendRoute(scope: Construct, route: Omit<RouteProps, 'namespace'>, backend: Backend): void {
  const { name, namespace, port } = backend;
  addRoute(scope, { ...route, namespace }, { backendRefs: [{ group: '', kind: 'Service', name, port, weight: 1 }] });
}

export function addHttpsRedirect(scope: Construct, listener: Listener): void {
  const requestRedirect = { scheme: Scheme.HTTPS, statusCode: StatusCode.VALUE_301 };
  const route = { name: `${listener.name}-redirect`, namespace: listener.namespace, listener };
  addRoute(scope, route, { filters: [{ type: FilterType.REQUEST_REDIRECT, requestRedirect }] });
}
